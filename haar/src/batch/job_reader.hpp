#pragma once

#include "batch/job.hpp"
#include "images/files.hpp"
#include "images/picture_reader.hpp"
#include "images/y4m.hpp"

#include <cstdint>
#include <optional>

namespace tandem::haar {

Job job_for(Image picture);

/// Turns one input into jobs: one for each picture or frame, and none for a file to pass over. It decodes no
/// picture, but reads its header, so that the job's cost is known before any pixel is allocated.
class JobReader {
public:
    /// The input must outlive the reader.
    explicit JobReader(const Input& input) : input_(input) {}
    JobReader(const JobReader&) = delete;
    JobReader& operator=(const JobReader&) = delete;

    /// Nothing at the end. A failure gives a job that holds the error.
    std::optional<Job> next();

private:
    std::optional<Job> read();
    std::optional<Job> open();
    std::optional<Job> next_frame();
    std::optional<Job> next_picture();

    const Input& input_;
    std::optional<InputFile> file_;
    std::optional<Y4mReader> video_;
    std::optional<PictureReader> pictures_;
    /// The second, which is read early to learn whether the first is a frame.
    std::optional<Job> ahead_;
    std::int64_t frames_ = 0;
    bool has_ended_ = false;
};

}  // namespace tandem::haar
