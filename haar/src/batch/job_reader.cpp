#include "batch/job_reader.hpp"

#include "images/formats.hpp"

#include <utility>

namespace tandem::haar {
namespace {

/// Of the pixels and their gray copy.
std::int64_t cost_of_pixels(Size size, PixelFormat format) {
    return std::int64_t{size.width} * size.height * (bytes_per_pixel(format) + 1);
}

}  // namespace

Job job_for(Image picture) {
    const std::int64_t cost_bytes = cost_of_pixels(picture.size(), picture.format());
    return {.picture = std::move(picture), .cost_bytes = cost_bytes};
}

std::optional<Job> JobReader::next() {
    std::optional<Job> job = ahead_ ? std::exchange(ahead_, std::nullopt) : read();
    if (frames_ == 0 && pictures_) ahead_ = read();
    if (job && (video_ || ahead_ || frames_ > 0)) job->result.frame = frames_++;
    return job;
}

std::optional<Job> JobReader::read() {
    if (has_ended_) return std::nullopt;
    std::optional<Job> job;
    std::string error = failure_of([&] { job = video_ ? next_frame() : pictures_ ? next_picture() : open(); });
    has_ended_ = !job;
    if (!error.empty()) job = Job{.result = {.error = std::move(error)}};
    return job;
}

std::optional<Job> JobReader::open() {
    if (input_.listing_error) throw Error("cannot list the folder: " + input_.listing_error.message());
    InputFile& file = file_.emplace(input_.is_standard_input() ? InputFile::standard_input() : InputFile{input_.path});
    skip_opening_boundary(file);
    const Bytes start = file.start(signature_bytes);
    if (input_.is_from_folder() && !is_meant_as_picture(input_.path, start)) return std::nullopt;
    if (is_y4m(start)) {
        video_.emplace(file);
        return next_frame();
    }
    pictures_.emplace(file);
    return next_picture();
}

std::optional<Job> JobReader::next_picture() {
    std::optional<StoredPicture> picture = pictures_->next();
    if (!picture) return std::nullopt;
    // The pages of a TIFF share one file.
    Job job{.cost_bytes = picture->page == 0 ? std::ssize(*picture->bytes) : 0};
    // A damaged picture does not end the file.
    job.result.error = failure_of([&] { job.cost_bytes += cost_of_pixels(picture->measure(), PixelFormat::rgb); });
    job.stored = std::move(picture);
    return job;
}

std::optional<Job> JobReader::next_frame() {
    std::optional<Image> frame = video_->next_frame();
    if (!frame) return std::nullopt;
    return job_for(std::move(*frame));
}

}  // namespace tandem::haar
