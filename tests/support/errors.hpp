#pragma once

#include <tandem/queues/error.hpp>

#include <gmock/gmock.h>

#include <string>

/// Expects `statement` to throw a `Type` whose message contains `text`.
#define EXPECT_THROW_SAYING(statement, Type, text) \
    EXPECT_THAT([&] { statement; }, ::testing::ThrowsMessage<Type>(::testing::HasSubstr(text)))
