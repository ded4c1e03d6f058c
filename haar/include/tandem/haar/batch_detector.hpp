#pragma once

#include <tandem/haar/detector.hpp>
#include <tandem/haar/inputs.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace tandem::haar {

/// What came of one picture, or of one frame of a video.
struct PictureResult {
    /// How many calls of `push` came before the one that brought this picture.
    std::size_t input = 0;
    /// For a video or another file of several pictures, counted from 0.
    std::optional<std::int64_t> frame{};
    /// Why the picture could not be read or searched, without its name. If this is set, ignore the members below.
    std::string error{};

    Size size{};
    DetectResult found{};
    /// From gray pixels to grouped boxes, with any time spent waiting for a device.
    double search_ms = 0;
    /// The message of an Error that `BatchOptions::use_pixels` threw. The boxes hold all the same.
    std::string pixels_error{};
    /// The picture's `Image::is_end_missing`: what there is of it has been searched.
    bool is_end_missing = false;
    /// When a video or an animation shows the frame, counted from its first. Nothing if the file does not say.
    std::optional<double> time_seconds{};
    /// The CPU, or a GPU whose engines took the JPEG. The pixels are the same.
    DeviceId decoded_on = cpu_device;
};

/// How a `BatchDetector` searches each picture, and how much it has in flight.
struct BatchOptions {
    DetectOptions detect{};
    /// Search the picture that `equalize` gives.
    bool equalize = false;
    /// Above 1, each picture is searched so many times with nothing else in flight, and its time is the median.
    int repeat = 1;
    /// How many pictures are searched at once. With three, a GPU has work while one is uploaded and one is grouped.
    int searches = 3;
    /// What the files and pixels in flight may take. A picture that needs more is taken alone.
    std::int64_t memory_bytes = std::int64_t{1} << 30;
    /// If set, gets each picture that has been searched, in colour, before the sink gets its result: the place to
    /// draw or crop. It is called for several pictures at once.
    std::function<void(const PictureResult&, ImageView)> use_pixels{};
    /// How many calls of `push` will come, or 0 if that is not known. A long folder then gets a GPU's JPEG engines
    /// sooner, and a short one never waits for their start.
    std::size_t expected_inputs = 0;
};

/// Searches a stream of pictures and videos as one `Pipeline`: the CPU decodes some while the devices search others.
/// Its memory does not grow with the length of the stream.
///
/// The sink gets each result as soon as it and all earlier ones are there, one at a time and on any thread. A picture
/// that fails gives a result with an error, and the stream goes on. What the sink throws ends the stream, and so does
/// a UsageError of the detector: a later call of `push` or `wait` rethrows it, and so do all calls after that.
///
/// One thread may use it at a time. Destruction drops the pictures still in flight.
class BatchDetector {
public:
    using Sink = std::function<void(PictureResult)>;

    /// Throws UsageError for options that are out of range.
    BatchDetector(Runtime& runtime, const Cascade& cascade, BatchOptions options, Sink sink);
    BatchDetector(BatchDetector&&) noexcept;
    BatchDetector& operator=(BatchDetector&&) noexcept;
    ~BatchDetector();

    /// Reads a picture as `read_image` does, each picture of a file that holds several, or each frame of a video or a
    /// camera, and returns at their end. A file from a folder gives no result if neither its content nor its name is
    /// that of a picture. While the stream is full, the calling thread works on it.
    void push(const Input& input);

    /// The same for pixels that are in memory already.
    void push(Image image);

    /// The same without a copy. The pixels must stay as they are until the sink has had their result, or the batch is
    /// destroyed. Throws UsageError for a malformed view.
    void push(ImageView image);

    /// Returns when the sink has had the results of all that was pushed.
    void wait();

private:
    class Stream;
    std::unique_ptr<Stream> stream_;
};

}  // namespace tandem::haar
