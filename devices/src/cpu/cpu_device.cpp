#include <tandem/devices/cpu/cpu_device.hpp>

#include "cpu/cpu_info.hpp"
#include "cpu/crew.hpp"

namespace tandem::detail {

CpuDevice::CpuDevice(const CpuSettings& settings, Client& client)
    : Device(describe_cpu(settings)), crew_(std::make_shared<Crew>(settings, info().compute_units, client)) {}

CpuDevice::~CpuDevice() {
    stop();
}

void CpuDevice::post(CpuJob& job) {
    crew_->post(job);
}

void CpuDevice::recruit() {
    crew_->recruit();
}

bool CpuDevice::help(WaitId wait) {
    return crew_->help(wait);
}

void CpuDevice::sleep(WaitId wait, Doorbell& doorbell, Doorbell::Duration timeout) {
    crew_->sleep(wait, doorbell, timeout);
}

CpuDevice::Wait::~Wait() {
    Crew::resume();
}

int CpuDevice::threads_asleep() const {
    return crew_->threads_asleep();
}

bool CpuDevice::is_idle() const {
    return crew_->is_idle();
}

void CpuDevice::stop() {
    crew_->stop();
}

const CpuDevice::Frame* CpuDevice::current_frame() {
    return Crew::current_frame();
}

}  // namespace tandem::detail
