// Ascend C for the vector cores of Atlas A2 and A3, on a CPU. docs/simulator.md lists what is covered.
#pragma once

#ifdef ASCENDSTEP_SIMD
#include "cpu/vector_calls.h"
#endif

#include "ascendstep/ascendc/cast.h"
#include "ascendstep/ascendc/copy.h"
#include "ascendstep/ascendc/debug.h"
#include "ascendstep/ascendc/elementwise.h"
#include "ascendstep/ascendc/kernel.h"
#include "ascendstep/ascendc/library.h"
#include "ascendstep/ascendc/math_routines.h"
#include "ascendstep/ascendc/queue.h"
#include "ascendstep/ascendc/rearrange.h"
#include "ascendstep/ascendc/reduce.h"
#include "ascendstep/ascendc/row_routines.h"
#include "ascendstep/ascendc/scalar.h"
#include "ascendstep/ascendc/select.h"
#include "ascendstep/ascendc/sort.h"
#include "ascendstep/ascendc/sync.h"
#include "ascendstep/ascendc/tensor.h"
#include "ascendstep/ascendc/transpose.h"
