#pragma once

#include "ascendc/host_api/tiling/template_argument.h"

ASCENDC_TPL_ARGS_DECL(Pick, ASCENDC_TPL_DATATYPE_DECL(T, C_DT_INT32, C_DT_INT64),
                      ASCENDC_TPL_UINT_DECL(step, 2, ASCENDC_TPL_UI_LIST, 5, 9, 11));
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DATATYPE_SEL(T, C_DT_INT32, C_DT_INT64),
                                     ASCENDC_TPL_UINT_SEL(step, ASCENDC_TPL_UI_LIST, 5, 9)));
