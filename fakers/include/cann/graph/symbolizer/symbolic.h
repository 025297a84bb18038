// Exact arithmetic on integers and named symbols.
//
//   const ge::Symbol n("n"), one(1);
//   (n + one) * (n - one) == n * n - one;  // true
//
// Equality is exact for + - * and /, where / does not round. Max, Min, Mod, Abs, Floor and Ceiling are worked out when
// their arguments allow it, and otherwise equal only the same call. Division by zero, an overflow of 64 bits and any
// arithmetic on an invalid expression give an invalid one.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <type_traits>

#include "graph/types.h"

namespace ge {

class ExpressionImpl;

class Expression {
 public:
  Expression();  // invalid
  Expression(const Expression& other);
  Expression(Expression&& other) noexcept;
  Expression& operator=(const Expression& other);
  Expression& operator=(Expression&& other) noexcept;
  ~Expression();

  bool IsValid() const { return impl_ != nullptr; }
  bool IsConstExpr() const;
  bool IsVariableExpr() const;
  // Expressions are simplified as they are made.
  Expression Simplify() const { return *this; }
  std::unique_ptr<char_t[]> Str() const;
  std::unique_ptr<char_t[]> Serialize() const { return Str(); }

  // False unless this is a constant, and for an integer T a whole one.
  template <typename T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
  bool GetConstValue(T& value) const {
    int64_t numerator = 0;
    int64_t denominator = 1;
    if (!AsFraction(numerator, denominator) || (std::is_integral_v<T> && denominator != 1)) return false;
    value = static_cast<T>(static_cast<T>(numerator) / static_cast<T>(denominator));
    return true;
  }

  bool operator==(const Expression& other) const;
  bool operator!=(const Expression& other) const { return !(*this == other); }
  template <typename T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
  bool operator==(T number) const {
    int64_t value = 0;
    return GetConstValue(value) && value == static_cast<int64_t>(number);
  }
  template <typename T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
  bool operator!=(T number) const {
    return !(*this == number);
  }

  Expression operator+(const Expression& other) const;
  Expression operator-(const Expression& other) const;
  Expression operator*(const Expression& other) const;
  Expression operator/(const Expression& other) const;

 private:
  friend class ExpressionImpl;
  bool AsFraction(int64_t& numerator, int64_t& denominator) const;

  std::unique_ptr<ExpressionImpl> impl_;
};

std::ostream& operator<<(std::ostream& out, const Expression& expression);

class Symbol : public Expression {
 public:
  explicit Symbol(const char_t* name = "");
  // A constant is its value, whatever it is called.
  explicit Symbol(int64_t value, const char_t* name = "");
  explicit Symbol(uint64_t value, const char_t* name = "");
  explicit Symbol(int32_t value, const char_t* name = "") : Symbol(int64_t{value}, name) {}
  explicit Symbol(uint32_t value, const char_t* name = "") : Symbol(int64_t{value}, name) {}

  std::unique_ptr<char_t[]> GetName() const { return Str(); }
};

namespace sym {

inline Expression Add(const Expression& a, const Expression& b) { return a + b; }
inline Expression Sub(const Expression& a, const Expression& b) { return a - b; }
inline Expression Mul(const Expression& a, const Expression& b) { return a * b; }
inline Expression Div(const Expression& a, const Expression& b) { return a / b; }
inline Expression Neg(const Expression& a) { return Symbol(0) - a; }
inline Expression Rational(int32_t numerator, int32_t denominator) { return Symbol(numerator) / Symbol(denominator); }
Expression Max(const Expression& a, const Expression& b);
Expression Floor(const Expression& a);
inline Expression Min(const Expression& a, const Expression& b) { return a + b - Max(a, b); }
inline Expression Abs(const Expression& a) { return Max(a, Neg(a)); }
inline Expression Ceiling(const Expression& a) { return Neg(Floor(Neg(a))); }
inline Expression Mod(const Expression& a, const Expression& b) { return a - b * Floor(a / b); }
inline Expression Align(const Expression& a, uint32_t multiple) {
  return Ceiling(a / Symbol(multiple)) * Symbol(multiple);
}

}  // namespace sym
}  // namespace ge
