#pragma once

// What the wrappers of system calls consult, to stand in for a failing disk and for a cluster's file system.

#include <atomic>
#include <cerrno>
#include <climits>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

/// A failure that is this system's own: a file that another program has open, or a handle that a server has lost.
#ifdef _WIN32
inline constexpr int passing_cause = EBUSY;
#else
inline constexpr int passing_cause = ESTALE;
#endif

struct outage_plan {
  int at = 0;
  int calls = INT_MAX;
  int cause = EIO;
  /// Only calls whose name starts with this are counted.
  std::string_view only{};
};

/// While one lives, a stretch of file-system calls fails, on whichever thread.
class outage {
 public:
  explicit outage(outage_plan given) {
    const std::lock_guard lock{mutex_};
    plan_ = given;
    struck_ = 0;
    names_.clear();
    is_set_ = true;
  }
  outage(const outage&) = delete;
  ~outage() {
    const std::lock_guard lock{mutex_};
    plan_.reset();
    is_set_ = false;
  }

  static bool strikes(std::string_view call) {
    if (!is_set()) return false;
    const std::lock_guard lock{mutex_};
    if (!plan_ || !call.starts_with(plan_->only) || plan_->at-- > 0 || struck_ == plan_->calls) return false;
    ++struck_;
    if (names_.size() < 100) (names_ += call) += ' ';
    errno = plan_->cause;
    return true;
  }

  static bool is_set() { return is_set_; }
  static bool is_only_for(std::string_view call) {
    const std::lock_guard lock{mutex_};
    return plan_ && plan_->only == call;
  }
  static int struck() { return struck_; }
  static std::string names() {
    const std::lock_guard lock{mutex_};
    return names_;
  }

 private:
  static inline std::mutex mutex_;
  static inline std::optional<outage_plan> plan_;
  static inline std::atomic<bool> is_set_;
  static inline std::atomic<int> struck_;
  static inline std::string names_;
};

/// While one lives, this process is a node of a cluster, whose file system shares only some kinds of lock.
struct node {
  static inline std::atomic<const char*> name = nullptr;
  static inline std::atomic<bool> shares_flock = true;
  static inline std::atomic<bool> shares_fcntl = true;
  /// How many more tries meet a lock that the server keeps for a dead node.
  static inline std::atomic<int> lingering = 0;

  explicit node(const char* host, bool flock = false, bool fcntl = false) {
    name = host;
    shares_flock = flock;
    shares_fcntl = fcntl;
  }
  node(const node&) = delete;
  ~node() {
    name = nullptr;
    shares_flock = shares_fcntl = true;
    lingering = 0;
  }

  static bool meets_lingering_lock() {
    if (lingering == 0) return false;
    --lingering;
    errno = EWOULDBLOCK;
    return true;
  }
};
