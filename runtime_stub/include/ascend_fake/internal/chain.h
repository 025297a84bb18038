// An owning stack whose elements keep their addresses. Every file that includes the stub headers compiles its uses, and
// a std::list for each would add a tenth to that file's compile time.
#pragma once

namespace ascend_fake::internal {

// T has a member `T* older`.
template <typename T>
class Chain {
 public:
  Chain() = default;
  Chain(const Chain&) = delete;
  Chain& operator=(const Chain&) = delete;
  ~Chain() { Clear(); }

  const T* newest() const { return newest_; }

  T* Push(T* owned) {
    owned->older = newest_;
    return newest_ = owned;
  }

  // Gives up the newest match, or returns null.
  template <typename Predicate>
  T* Take(Predicate matches) {
    T** link = &newest_;
    while (*link != nullptr && !matches(**link)) link = &(*link)->older;
    return *link == nullptr ? nullptr : Unlink(link);
  }

  template <typename Predicate>
  void DeleteIf(Predicate matches) {
    for (T** link = &newest_; *link != nullptr;) {
      if (matches(**link)) {
        delete Unlink(link);
      } else {
        link = &(*link)->older;
      }
    }
  }

  void Clear() {
    while (newest_ != nullptr) delete Unlink(&newest_);
  }

 private:
  static T* Unlink(T** link) {
    T* element = *link;
    *link = element->older;
    return element;
  }

  T* newest_ = nullptr;
};

}  // namespace ascend_fake::internal
