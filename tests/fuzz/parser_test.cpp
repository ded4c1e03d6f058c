#include "parsers.hpp"

#include <gtest/gtest.h>
#include <tandem/queues/error.hpp>

#include <random>

namespace tandem::test {
namespace {

class Parsers : public ::testing::TestWithParam<Parser> {};

TEST_P(Parsers, AcceptTheirExamplesAndThrowOnlyErrorAtChangedOnes) {
    std::mt19937 random{1};
    for (const std::string& example : GetParam().examples()) {
        EXPECT_NO_THROW(GetParam().use(example)) << example;
        for (int round = 0; round < 300; ++round) {
            std::string input = example;
            const std::string_view letters = "0123456789-e. <\"\xff";
            input.replace(random() % input.size(), random() % 3, random() % 3, letters[random() % letters.size()]);
            try {
                GetParam().use(input);
            } catch (const std::exception& error) {
                EXPECT_NE(dynamic_cast<const Error*>(&error), nullptr) << error.what() << " at " << input;
            }
        }
    }
}

INSTANTIATE_TEST_SUITE_P(Own, Parsers, ::testing::ValuesIn(parsers().begin(), parsers().end()),
                         [](const auto& instance) { return std::string{instance.param.name}; });

}  // namespace
}  // namespace tandem::test
