// The bytes that are on their way to or from HBM on the whole chip, and how they share it.
#pragma once

#include <array>
#include <limits>
#include <queue>

namespace ascendstep::aicore::timing {

inline constexpr double kNever = std::numeric_limits<double>::infinity();

// A time or a number of bytes, and whose it is. The least comes first.
using Due = std::pair<double, uint32_t>;
using DueQueue = std::priority_queue<Due, std::vector<Due>, std::greater<>>;

// A transfer goes as fast as its core's port allows. If HBM cannot keep up, writes go first, since L2 takes them at
// once and must then make room, and reads share what is left evenly.
class Transfers {
public:
    enum Route { kWrite, kRead, kRoutes };

    Transfers(double hbmRate, double readRate, double writeRate) : hbmRate_(hbmRate), portRates_{writeRate, readRate} {}

    void Begin(Route route, double bytes, uint32_t owner) {
        routes_[route].ends.emplace(routes_[route].moved + bytes, owner);
        ShareHbm();
    }

    // When the next transfer ends, if no other begins.
    double NextEnd() const { return EndOn(Soonest()); }

    // `time` is no later than NextEnd.
    void AdvanceTo(double time) {
        for (Flow& flow : routes_) flow.moved += flow.rate * (time - now_);
        now_ = time;
    }

    // Advances to NextEnd, and returns the owner of the transfer.
    uint32_t EndNext() {
        const int route = Soonest();
        AdvanceTo(EndOn(route));
        const uint32_t owner = routes_[route].ends.top().second;
        routes_[route].ends.pop();
        ShareHbm();
        return owner;
    }

private:
    // All transfers on a route move at one rate. So each ends when `moved` reaches a mark that was set as it began.
    struct Flow {
        double rate = 0;
        double moved = 0;
        DueQueue ends;
    };

    void ShareHbm() {
        double left = hbmRate_;
        for (int route = 0; route < kRoutes; ++route) {
            Flow& flow = routes_[route];
            flow.rate = flow.ends.empty() ? 0 : portRates_[route];
            if (flow.ends.empty()) continue;
            flow.rate = std::min(flow.rate, left / flow.ends.size());
            left = std::max(0.0, left - flow.rate * flow.ends.size());
        }
    }

    double EndOn(int route) const {
        const Flow& flow = routes_[route];
        return flow.rate > 0 ? now_ + std::max(0.0, flow.ends.top().first - flow.moved) / flow.rate : kNever;
    }

    int Soonest() const {
        int soonest = 0;
        for (int route = 1; route < kRoutes; ++route) soonest = EndOn(route) < EndOn(soonest) ? route : soonest;
        return soonest;
    }

    double hbmRate_;
    std::array<double, kRoutes> portRates_;
    std::array<Flow, kRoutes> routes_;
    double now_ = 0;
};

}  // namespace ascendstep::aicore::timing
