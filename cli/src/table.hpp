#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tandem::cli {

enum class Align { left, right };

struct Column {
    std::string_view heading;
    Align align = Align::right;
};

using Row = std::vector<std::string>;

/// Lines with the headings and the rows, each column as wide as its longest cell. Each row has a cell per column.
std::string format_table(const std::vector<Column>& columns, const std::vector<Row>& rows,
                         std::string_view indent = "");

}  // namespace tandem::cli
