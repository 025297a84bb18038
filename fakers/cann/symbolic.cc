// An expression is a quotient of two integer polynomials, so two are equal if their cross products are. The variables
// are symbols and the calls that cannot be worked out, such as "Floor(n/2)", told apart by their text.
#include "graph/symbolizer/symbolic.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <iterator>
#include <map>
#include <numeric>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

namespace ge {
namespace {

// Sorted factors, repeated for a power.
using Monomial = std::vector<std::string>;

// Highest degree first. Multiplying both sides by a monomial keeps this order, which long division needs.
struct LeadingFirst {
  bool operator()(const Monomial& a, const Monomial& b) const {
    return a.size() != b.size() ? a.size() > b.size() : a < b;
  }
};

class Polynomial {
 public:
  explicit Polynomial(int64_t coefficient = 0, const Monomial& factors = {}) { AddTerm(factors, coefficient); }

  const std::map<Monomial, int64_t, LeadingFirst>& terms() const { return terms_; }
  bool overflowed() const { return overflowed_; }
  bool IsZero() const { return terms_.empty(); }
  bool IsConstant() const { return IsZero() || terms_.begin()->first.empty(); }
  int64_t Leading() const { return IsZero() ? 0 : terms_.begin()->second; }

  friend Polynomial operator+(Polynomial sum, const Polynomial& b) {
    for (const auto& [factors, coefficient] : b.terms_) sum.AddTerm(factors, coefficient);
    sum.overflowed_ |= b.overflowed_;
    return sum;
  }

  friend Polynomial operator*(const Polynomial& a, const Polynomial& b) {
    Polynomial product;
    product.overflowed_ = a.overflowed_ || b.overflowed_;
    for (const auto& [x, m] : a.terms_) {
      for (const auto& [y, n] : b.terms_) {
        Monomial factors;
        std::merge(x.begin(), x.end(), y.begin(), y.end(), std::back_inserter(factors));
        product.AddTerm(factors, static_cast<__int128>(m) * n);
      }
    }
    return product;
  }

  // Nothing unless the division is exact.
  std::optional<Polynomial> DividedBy(const Polynomial& divisor) const {
    const auto& [y, n] = *divisor.terms_.begin();
    Polynomial quotient;
    for (Polynomial rest = *this; !rest.IsZero();) {
      const auto& [x, m] = *rest.terms_.begin();
      if (m % n != 0 || !std::includes(x.begin(), x.end(), y.begin(), y.end())) return std::nullopt;
      Monomial factors;
      std::set_difference(x.begin(), x.end(), y.begin(), y.end(), std::back_inserter(factors));
      quotient.AddTerm(factors, m / n);
      rest = rest + divisor * Polynomial(-m / n, factors);
      if (rest.overflowed_) return std::nullopt;
    }
    return quotient;
  }

  // The largest single term that divides this and `other`, with this one's sign.
  Polynomial CommonTerm(const Polynomial& other = Polynomial()) const {
    int64_t divisor = 0;
    Monomial common = terms_.begin()->first;
    for (const Polynomial* polynomial : {this, &other}) {
      for (const auto& [factors, coefficient] : polynomial->terms_) {
        divisor = std::gcd(divisor, coefficient);
        Monomial shared;
        std::set_intersection(common.begin(), common.end(), factors.begin(), factors.end(), std::back_inserter(shared));
        common = shared;
      }
    }
    return Polynomial(Leading() < 0 ? -divisor : divisor, common);
  }

  std::string Text() const {
    std::string text;
    for (const auto& [factors, coefficient] : terms_) {
      text += coefficient < 0 ? (text.empty() ? "-" : " - ") : (text.empty() ? "" : " + ");
      std::string term = std::abs(coefficient) == 1 && !factors.empty() ? "" : std::to_string(std::abs(coefficient));
      for (const std::string& factor : factors) term.append(term.empty() ? "" : "*").append(factor);
      text += term;
    }
    return text.empty() ? "0" : text;
  }

 private:
  // INT64_MIN counts as an overflow, so that every coefficient can be negated.
  void AddTerm(const Monomial& factors, __int128 coefficient) {
    const __int128 sum = terms_[factors] + coefficient;
    const bool fits = sum > INT64_MIN && sum <= INT64_MAX;
    overflowed_ |= !fits;
    terms_[factors] = static_cast<int64_t>(sum);
    if (sum == 0 || !fits) terms_.erase(factors);
  }

  std::map<Monomial, int64_t, LeadingFirst> terms_;
  bool overflowed_ = false;
};

}  // namespace

class ExpressionImpl {
 public:
  static const ExpressionImpl& Of(const Expression& valid) { return *valid.impl_; }

  static Expression Make(Polynomial top, Polynomial bottom = Polynomial(1)) {
    Expression result;
    if (top.overflowed() || bottom.overflowed() || bottom.IsZero()) return result;
    const auto cancel = [&](const Polynomial& factor) {
      std::optional<Polynomial> new_top = top.DividedBy(factor);
      std::optional<Polynomial> new_bottom = bottom.DividedBy(factor);
      if (!new_top.has_value() || !new_bottom.has_value()) return;
      top = std::move(*new_top);
      bottom = std::move(*new_bottom);
    };
    cancel(*bottom.DividedBy(bottom.CommonTerm()));
    if (!top.IsZero()) cancel(*top.DividedBy(top.CommonTerm()));
    cancel(bottom.CommonTerm(top));
    result.impl_ = std::make_unique<ExpressionImpl>(ExpressionImpl{std::move(top), std::move(bottom)});
    return result;
  }

  static Expression Variable(const std::string& name) { return Make(Polynomial(1, {name})); }

  Polynomial top;
  Polynomial bottom;  // its leading coefficient is positive
};

namespace {

using Impl = ExpressionImpl;

std::string Text(const Expression& expression) {
  if (!expression.IsValid()) return "invalid";
  const auto& [top, bottom] = Impl::Of(expression);
  const std::string below = bottom.Text();
  if (below == "1") return top.Text();
  return (top.terms().size() > 1 ? "(" + top.Text() + ")" : top.Text()) + "/" +
         (below.find_first_of("* ") == std::string::npos ? below : "(" + below + ")");
}

}  // namespace

Expression::Expression() = default;
Expression::Expression(const Expression& other)
    : impl_(other.IsValid() ? std::make_unique<Impl>(*other.impl_) : nullptr) {}
Expression::Expression(Expression&& other) noexcept = default;
Expression& Expression::operator=(const Expression& other) { return *this = Expression(other); }
Expression& Expression::operator=(Expression&& other) noexcept = default;
Expression::~Expression() = default;

bool Expression::IsConstExpr() const { return IsValid() && impl_->top.IsConstant() && impl_->bottom.IsConstant(); }

bool Expression::IsVariableExpr() const {
  return IsValid() && !IsConstExpr() && Text(*this).find_first_of("+-*/(") == std::string::npos;
}

bool Expression::AsFraction(int64_t& numerator, int64_t& denominator) const {
  if (!IsConstExpr()) return false;
  numerator = impl_->top.Leading();
  denominator = impl_->bottom.Leading();
  return true;
}

std::unique_ptr<char_t[]> Expression::Str() const {
  const std::string text = Text(*this);
  auto copy = std::make_unique<char_t[]>(text.size() + 1);
  text.copy(copy.get(), text.size());
  return copy;
}

bool Expression::operator==(const Expression& other) const {
  if (!IsValid() || !other.IsValid()) return IsValid() == other.IsValid();
  // The first test also settles constants whose cross products overflow.
  if (impl_->top.terms() == other.impl_->top.terms() && impl_->bottom.terms() == other.impl_->bottom.terms())
    return true;
  return *this - other == 0;
}

Expression Expression::operator+(const Expression& other) const {
  if (!IsValid() || !other.IsValid()) return {};
  return Impl::Make(impl_->top * other.impl_->bottom + other.impl_->top * impl_->bottom,
                    impl_->bottom * other.impl_->bottom);
}

Expression Expression::operator-(const Expression& other) const { return *this + other * Symbol(-1); }

Expression Expression::operator*(const Expression& other) const {
  if (!IsValid() || !other.IsValid()) return {};
  return Impl::Make(impl_->top * other.impl_->top, impl_->bottom * other.impl_->bottom);
}

Expression Expression::operator/(const Expression& other) const {
  return other.IsValid() ? *this * Impl::Make(other.impl_->bottom, other.impl_->top) : Expression();
}

std::ostream& operator<<(std::ostream& out, const Expression& expression) { return out << Text(expression); }

Symbol::Symbol(const char_t* name)
    : Expression(name == nullptr || *name == '\0' ? Expression() : Impl::Variable(name)) {}

Symbol::Symbol(int64_t value, const char_t* /*name*/) : Expression(Impl::Make(Polynomial(value))) {}

Symbol::Symbol(uint64_t value, const char_t* name)
    : Symbol(value <= INT64_MAX ? static_cast<int64_t>(value) : INT64_MIN, name) {}

namespace sym {

Expression Max(const Expression& a, const Expression& b) {
  const Expression difference = a - b;
  if (!difference.IsValid()) return {};
  if (difference.IsConstExpr()) return Impl::Of(difference).top.Leading() < 0 ? b : a;
  const std::string x = Text(a);
  const std::string y = Text(b);
  return Impl::Variable("Max(" + std::min(x, y) + ", " + std::max(x, y) + ")");
}

// Symbols stand for integers, so whole multiples of a constant divisor move outside: Floor((2*n + 1)/2) is n.
Expression Floor(const Expression& a) {
  if (!a.IsValid()) return {};
  const auto& [top, bottom] = Impl::Of(a);
  Polynomial whole;
  if (bottom.IsConstant()) {
    const int64_t divisor = bottom.Leading();
    for (const auto& [factors, coefficient] : top.terms()) {
      // The maximum of two fractions is the one kind of variable that need not be an integer.
      const bool integral = std::none_of(factors.begin(), factors.end(), [](const std::string& factor) {
        return factor.rfind("Max(", 0) == 0 && factor.find('/') != std::string::npos;
      });
      if (integral) whole = whole + Polynomial(coefficient / divisor - (coefficient % divisor < 0 ? 1 : 0), factors);
    }
  }
  const Expression rest = a - Impl::Make(whole);
  if (!rest.IsValid()) return {};
  return Impl::Make(whole) + (rest.IsConstExpr() ? Symbol(0) : Impl::Variable("Floor(" + Text(rest) + ")"));
}

}  // namespace sym
}  // namespace ge
