// Turns return addresses into source locations. That is slow, so a message holds marks until someone reads it.
#pragma once

#include <string>
#include <string_view>

namespace ascend_fake::sim {

enum class SiteStyle : char {
  kHeading = 'h',  // "loader.cc:88: "
  kAside = 'a',    // ", loader.cc:88 in Load()"
  kPlace = 'p',    // ", loader.cc:88"
  kBare = 'b',     // "loader.cc:88 in Load()"
};

// Made of control characters, which Quote keeps out of users' text. Empty for a null site.
std::string SiteMark(const void* site, SiteStyle style);

// What is unknown is left out. Call it outside the lock.
std::string ExpandSiteMarks(std::string_view text);

}  // namespace ascend_fake::sim
