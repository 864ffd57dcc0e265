# Installs the sources that `ascendstep package` hands to CANN, so that it works from a wheel too.
# An earlier install may have left files that have since moved, so the folder is emptied first.
install(CODE "file(REMOVE_RECURSE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${NATIVE_DIR}/share/sources\")" COMPONENT sources)
install(DIRECTORY op_kernel op_host op_api
                  ${GENERATED_DIR}/op_kernel ${GENERATED_DIR}/op_host ${GENERATED_DIR}/op_api ${GENERATED_DIR}/include
        DESTINATION ${NATIVE_DIR}/share/sources COMPONENT sources)
install(FILES ${GENERATED_DIR}/share/specs.json DESTINATION ${NATIVE_DIR}/share COMPONENT sources)

# The same from a checkout, with no simulator built: cmake --build BUILD --target cann_package
set(ASCENDSTEP_PACKAGE_ARGUMENTS "" CACHE STRING "Arguments of `ascendstep package`, for the target cann_package")
separate_arguments(package_arguments UNIX_COMMAND "${ASCENDSTEP_PACKAGE_ARGUMENTS}")
set(package_stage ${CMAKE_BINARY_DIR}/cann_package_stage)
add_custom_target(cann_package
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${package_stage}
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${PROJECT_SOURCE_DIR}/python ${package_stage}
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${package_stage}/${NATIVE_DIR}
  COMMAND ${CMAKE_COMMAND} --install ${CMAKE_BINARY_DIR} --component sources --prefix ${package_stage}
  COMMAND ${CMAKE_COMMAND} -E chdir ${package_stage} ${Python_EXECUTABLE} -m ascendstep package ${package_arguments}
  USES_TERMINAL VERBATIM)
