// The report: one HTML page that needs nothing else. Only its charts need JavaScript.
#pragma once

#include "analysis/output/summary.hpp"
#include "analysis/report/plots.hpp"
#include "analysis/report/profile.hpp"

namespace tactus::analysis {

std::string report_page(const std::vector<std::string> &logs, const Summarizer &summarizer,
                        const Plots &plots, const std::optional<Profile> &profile);

// Files that the build embeds.
extern const std::string_view page_template, page_style, page_script, chart_library;

} // namespace tactus::analysis
