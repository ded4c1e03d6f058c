#pragma once

#include <tandem/tandem.hpp>

/// Some rows of a plate whose sides are kept cold, with a row of its neighbours' above and below.
class Strip {
public:
    Strip(tandem::Runtime& runtime, tandem::Index width, tandem::Index own_rows);

    /// Lets heat flow for one step. The runtime splits the rows over its devices.
    void step();

    /// The own rows are 1 to `own_rows`. Only the row that is asked for moves to the host.
    tandem::HostAccess<const float> read(tandem::Index row) const { return now_.read(elements_of(row)); }
    tandem::HostAccess<float> write(tandem::Index row) { return now_.write(elements_of(row)); }

private:
    tandem::Range elements_of(tandem::Index row) const { return tandem::Range{row, row + 1}.scaled(now_.shape()[0]); }

    tandem::Queue queue_;
    tandem::Buffer<float> now_;
    tandem::Buffer<float> next_;
};
