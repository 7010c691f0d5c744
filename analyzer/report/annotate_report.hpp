#pragma once

#include <string>
#include <vector>

#include "analyzer/annotate/annotation.hpp"

namespace flamewright {

struct AnnotateReportOptions {
  std::vector<std::string> source_directories;
  bool all = false;  // also the long runs of lines and instructions that have no samples
  std::size_t width = 0;
};

// One function's source lines and instructions. Shares are of the function's total.
class AnnotateReport {
 public:
  // The arguments must outlive the report. `annotation` is empty for a function that has only source.
  AnnotateReport(const Profile& profile, const Function& function, std::int64_t total,
                 const Annotation& annotation, SourceListing source, const AnnotateReportOptions& options);

  std::string text() const;
  std::string json() const;

 private:
  std::string share(std::int64_t weight) const;
  std::string source_table() const;
  std::string instruction_table() const;
  std::vector<std::string> all_caveats() const;

  const Profile& profile_;
  const Function& function_;
  std::int64_t total_;
  const Annotation& annotation_;
  const AnnotateReportOptions& options_;
  SourceListing source_;
};

}  // namespace flamewright
