add_ops_compile_options(GatherFacts OPTIONS -DFROM_CMAKE=100 --cce-auto-sync=off)
add_ops_compile_options(ALL COMPUTE_UNIT Ascend310P3 OPTIONS -DFROM_CMAKE=200)
