#pragma once

#include <stdexcept>

namespace tandem {

/// What the library throws. The message is one line that names the cause.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The caller asked for something that can never work: a negative size, a malformed device list, a wrong option.
class UsageError : public Error {
public:
    using Error::Error;
};

/// What the event of a cancelled task throws, and so does all that was skipped for it.
class Cancelled : public Error {
public:
    using Error::Error;
};

}  // namespace tandem
