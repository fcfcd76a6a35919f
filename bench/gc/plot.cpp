#include "bench/gc/plot.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <ranges>
#include <sstream>

namespace tactus::bench {
namespace {

constexpr double plot_width = 260, plot_height = 200; // inside a panel's axes
constexpr double panel_width = 305, panel_height = 280, left_margin = 62, legend_height = 70;
constexpr size_t panels_across = 3;

struct Line {
    std::string_view collector;
    const char *style;
};

// Told apart by their dashes as well as their colours. Later ones are drawn on top.
constexpr Line lines[] = {
    {"none", "stroke='#888' stroke-dasharray='1 3'"},
    {"glibc", "stroke='#009e73' stroke-dasharray='8 3 2 3'"},
    {"mimalloc", "stroke='#cc79a7' stroke-dasharray='3 2'"},
    {"boehm-incremental", "stroke='#e69f00' stroke-dasharray='7 3'"},
    {"boehm", "stroke='#d55e00'"},
    {"tactus-1thread", "stroke='#56b4e9' stroke-width='2.2' stroke-dasharray='7 3'"},
    {"tactus", "stroke='#0072b2' stroke-width='2.8'"},
};

double x_of(double window_ms) { return (std::log10(window_ms) + 1) / 4 * plot_width; }
double y_of(double share) { return (1 - share) * plot_height; }

std::string title_of(const Row &row) {
    std::string title = row.get<std::string>("workload");
    if (row.find("machine") != nullptr) {
        title += ", " + row.get<std::string>("machine");
    }
    std::erase_if(title, [](char c) { return c == '<' || c == '&'; });
    return title;
}

void draw_text(std::ostream &svg, double x, double y, std::string_view text, const char *style) {
    svg << "<text x='" << x << "' y='" << y << "' " << style << '>' << text << "</text>\n";
}

void draw_axes(std::ostream &svg, const std::string &title) {
    constexpr const char *centred = "text-anchor='middle'";
    draw_text(svg, 0, -10, title, "font-weight='bold' font-size='14'");
    for (const char *label : {"0.1", "1", "10", "100", "1000"}) {
        const double x = x_of(std::stod(label));
        svg << "<path d='M" << x << " 0v" << plot_height << "' stroke='#ddd'/>\n";
        draw_text(svg, x, plot_height + 16, label, centred);
    }
    for (int percent = 0; percent <= 100; percent += 25) {
        const double y = y_of(percent / 100.0);
        svg << "<path d='M0 " << y << 'h' << plot_width << "' stroke='#ddd'/>\n";
        draw_text(svg, -5, y + 4, std::to_string(percent), "text-anchor='end'");
    }
    draw_text(svg, plot_width / 2, plot_height + 34, "window (ms)", centred);
}

void draw_curve(std::ostream &svg, const Row &row, const Line &line) {
    const auto &windows = row.get<std::vector<double>>("mmu_windows_ms");
    const auto &shares = row.get<std::vector<double>>("mmu_curve");
    svg << "<polyline fill='none' " << line.style << " points='";
    for (size_t i = 0; i < windows.size(); ++i) {
        svg << x_of(windows[i]) << ',' << y_of(shares.at(i)) << ' ';
    }
    svg << "'/>\n";
}

void draw_legend(std::ostream &svg, const Table &rows) {
    double x = left_margin;
    for (const auto &line : std::views::reverse(lines)) {
        const auto is_drawn = [&](const Row &row) {
            return row.get<std::string>("collector") == line.collector;
        };
        if (std::ranges::any_of(rows, is_drawn)) {
            const std::string_view label =
                line.collector == "none" ? "noise floor" : line.collector;
            svg << "<path d='M" << x << " 22h28' " << line.style << "/>\n";
            draw_text(svg, x + 33, 26, label, "");
            x += 52 + 6.5 * static_cast<double>(label.size());
        }
    }
}

} // namespace

std::string plot_mmu(const Table &results) {
    Table rows;
    std::vector<std::string> titles;
    for (const Row &row : results) {
        if (row.find("mmu_curve") != nullptr) {
            rows.push_back(row);
            if (!std::ranges::contains(titles, title_of(row))) {
                titles.push_back(title_of(row));
            }
        }
    }
    const auto top_of = [](size_t panel) {
        const size_t panels_above = panel / panels_across;
        return legend_height + panel_height * static_cast<double>(panels_above);
    };

    std::ostringstream svg;
    svg << std::fixed << std::setprecision(1)
        << "<svg xmlns='http://www.w3.org/2000/svg' font-family='sans-serif' font-size='12' "
        << "viewBox='0 0 " << left_margin + panel_width * panels_across - 20 << ' '
        << top_of(titles.size() + panels_across - 1) - 30 << "' stroke-width='1.4'>\n"
        << "<title>Minimum mutator utilisation by length of window; higher is better</title>\n"
        << "<rect width='100%' height='100%' fill='white'/>\n";
    draw_legend(svg, rows);
    for (size_t panel = 0; panel < titles.size(); ++panel) {
        const size_t column = panel % panels_across;
        svg << "<g transform='translate(" << left_margin + panel_width * static_cast<double>(column)
            << ' ' << top_of(panel) << ")'>\n";
        draw_axes(svg, titles[panel]);
        if (column == 0) {
            draw_text(svg, -plot_height / 2, -38, "minimum mutator utilisation (%)",
                      "text-anchor='middle' transform='rotate(-90)'");
        }
        for (const Line &line : lines) {
            for (const Row &row : rows) {
                if (title_of(row) == titles[panel] &&
                    row.get<std::string>("collector") == line.collector) {
                    draw_curve(svg, row, line);
                }
            }
        }
        svg << "</g>\n";
    }
    svg << "</svg>\n";
    return svg.str();
}

} // namespace tactus::bench
