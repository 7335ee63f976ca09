# cmake --install, and CPack's .deb and source archive.
include(GNUInstallDirs)
set(data ${CMAKE_INSTALL_DATADIR}/tessera)
set(schema ${PROJECT_BINARY_DIR}/problem.schema.json)
add_custom_command(TARGET tessera POST_BUILD BYPRODUCTS ${schema}
  COMMAND ${CMAKE_COMMAND} -E env ASAN_OPTIONS=detect_leaks=0 $<TARGET_FILE:tessera> --schema > ${schema})

# The installed program finds a site's libraries where the build did, with or without their modules.
set_target_properties(tessera PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS tessera)
if(TARGET tessera-mesher)
  set_target_properties(tessera-mesher PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS tessera-mesher)
endif()
install(DIRECTORY configs DESTINATION ${data} PATTERN *.out EXCLUDE)
install(FILES scripts/gpu.sbatch scripts/cpu.sbatch scripts/scaling.sbatch ${schema} DESTINATION ${data})
install(PROGRAMS scripts/plot scripts/picture DESTINATION ${data})
install(DIRECTORY docs TYPE DOC)
install(FILES README.md CONTRIBUTING.md TYPE DOC)

set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "High-order finite element solver for GPUs and clusters")
set(CPACK_PACKAGE_DESCRIPTION "Solves heat conduction and linear elasticity from a problem file, over MPI.")
set(CPACK_PACKAGE_CONTACT "The Tessera project" CACHE STRING "The package's maintainer")
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS openmpi-bin)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gmsh, paraview, python3-matplotlib, python3-vtk9, slurm-client")

# The archive leaves out what git does: builds, results and caches, and hidden folders but for the CI's.
string(REGEX REPLACE "([][+.*?()^$|\\])" "\\\\\\1" root "${PROJECT_SOURCE_DIR}")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME tessera-${PROJECT_VERSION})
set(CPACK_SOURCE_IGNORE_FILES "^${root}/(build[^/]*|scaling-[0-9]+|_CPack_Packages|\\.[^c][^/]*|\\.c[^i][^/]*)/"
  "^${root}/.*(\\.git|\\.out|\\.deb|\\.tar\\.gz|__pycache__)(/|$)")
include(CPack)
