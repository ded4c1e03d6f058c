#pragma once

#include <tandem/queues/range.hpp>

#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tandem::detail {

/// A value in one of Tandem's JSON files. Whatever is missing or wrong throws an Error that names its place, such as
/// "gpus[0].units".
class JsonValue {
public:
    /// The root of a file that must have this `format`, and a `version` from 1 to `newest_version`.
    static JsonValue parse(std::string_view text, std::string_view format, int newest_version);

    bool is_null() const;
    bool is_object() const;
    JsonValue operator[](std::string_view key) const;
    std::optional<JsonValue> find(std::string_view key) const;
    /// Refuses any other key, which in a file that is written by hand is a misspelling.
    void allow_only(std::initializer_list<std::string_view> keys) const;
    std::vector<std::string> keys() const;
    std::vector<JsonValue> list() const;

    std::string text() const;
    bool flag() const;
    double number(double least, double most) const;
    Index whole_number(Index least, Index most) const;
    /// Its position among `names`.
    std::size_t choice(const std::vector<std::string_view>& names) const;

    [[noreturn]] void refuse(const std::string& expected) const;

private:
    struct Node;

    explicit JsonValue(std::shared_ptr<const Node> node) : node_(std::move(node)) {}

    std::shared_ptr<const Node> node_;
};

}  // namespace tandem::detail
