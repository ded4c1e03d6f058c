#include "table.hpp"

#include <algorithm>

namespace tandem::cli {

std::string format_table(const std::vector<Column>& columns, const std::vector<Row>& rows, std::string_view indent) {
    Row headings;
    std::vector<std::size_t> widths;
    for (std::size_t i = 0; i < columns.size(); ++i) {
        headings.emplace_back(columns[i].heading);
        widths.push_back(headings[i].size());
        for (const Row& row : rows) widths[i] = std::max(widths[i], row[i].size());
    }

    std::string text;
    const auto append = [&](const Row& row) {
        text += indent;
        for (std::size_t i = 0; i < columns.size(); ++i) {
            const std::string padding(widths[i] - row[i].size(), ' ');
            text += columns[i].align == Align::left ? row[i] + padding : padding + row[i];
            text += "  ";
        }
        text.erase(text.find_last_not_of(' ') + 1);
        text += '\n';
    };
    append(headings);
    std::ranges::for_each(rows, append);
    return text;
}

}  // namespace tandem::cli
