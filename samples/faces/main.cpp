#include <tandem/haar/detector.hpp>
#include <tandem/haar/image_file.hpp>
#include <tandem/tandem.hpp>

#include <iostream>

int main(int count, char** arguments) {
    tandem::Runtime runtime;
    tandem::haar::Detector detector{runtime, tandem::haar::Cascade::load("frontalface_default")};
    for (int number = 1; number < count; ++number) {
        const tandem::haar::Image photo = tandem::haar::read_image(arguments[number]);
        for (const tandem::haar::Detection& face : detector.detect(photo.view()).detections)
            std::cout << face.width << 'x' << face.height << " at " << face.x << ',' << face.y << '\n';
    }
}
