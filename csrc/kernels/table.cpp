// Compiled once per instruction set, with PYULERL_TABLE naming its table.
#include "base/lanes.hpp"
// The rules must come after the vector operations.
#include "kernels/peak.hpp"
#include "kernels/table.hpp"
#include "nets/kernels.hpp"
#include "nets/reduce.hpp"
#include "race/kernels.hpp"
#include "river/kernels.hpp"

namespace pyulerl {

const Kernels PYULERL_TABLE = {
    compress_frames, step_policies, render_places,     run_trials,    replay_commands, drive_cars,
    render_cars,     sense_cars,    settle_landscapes, score_animats, find_ages,       map_features,
    reduce_picture,  clean_frame,   step_policy,       play_world,    multiply_add};

}  // namespace pyulerl
