include(CMakePackageConfigHelpers)

install(DIRECTORY ${PROJECT_SOURCE_DIR}/corpus/ DESTINATION ${CLLIFE_DATA})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ DESTINATION share/doc/cllife)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/cllife RENAME copyright)
set(man_page ${CMAKE_CURRENT_BINARY_DIR}/cllife.1)
install(CODE "execute_process(COMMAND [[${CMAKE_CURRENT_SOURCE_DIR}/man_page.sh]] [[$<TARGET_FILE:cllife>]]
                              OUTPUT_FILE [[${man_page}]] COMMAND_ERROR_IS_FATAL ANY)")
install(FILES ${man_page} DESTINATION share/man/man1)
install(FILES cllife.bash DESTINATION share/bash-completion/completions RENAME cllife)
foreach(library libstdc++.so.6 libgcc_s.so.1)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${library} OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE)
  file(REAL_PATH ${path} path)
  install(FILES ${path} DESTINATION ${CLLIFE_PARTS} RENAME ${library})
endforeach()

# find_package(cllife) gives cllife::model and cllife::oracle.
install(TARGETS cllife_model cllife_oracle EXPORT cllife ARCHIVE DESTINATION lib)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/model ${PROJECT_SOURCE_DIR}/oracle DESTINATION include/cllife
        FILES_MATCHING PATTERN "*.hpp")
install(EXPORT cllife NAMESPACE cllife:: FILE cllifeTargets.cmake DESTINATION lib/cmake/cllife)
write_basic_package_version_file(cllifeConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cllifeConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/cllifeConfigVersion.cmake DESTINATION lib/cmake/cllife)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The cllife authors")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd, gcc, ocl-icd-opencl-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libabsl-dev, libfmt-dev, libsimdjson-dev, libz3-dev, nlohmann-json3-dev, pkg-config")
include(CPack)
