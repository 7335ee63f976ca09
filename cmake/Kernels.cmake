# Compiles the cell kernels once for each dimension, degree and quadrature, and lists the objects in kernel_objects.
add_executable(plan_blocks EXCLUDE_FROM_ALL operator/kernels/plan_blocks.c)
target_link_libraries(plan_blocks PRIVATE tessera_options OpenMP::OpenMP_C)

macro(add_kernel_set target source)
  add_library(${target} OBJECT ${source} ${ARGN})
  target_link_libraries(${target} PRIVATE tessera_options)
  target_compile_definitions(${target} PRIVATE
    KERNEL_DIM=${dim} KERNEL_DEGREE=${degree} KERNEL_QUADRATURE=${quadrature})
  list(APPEND kernel_objects $<TARGET_OBJECTS:${target}>)
endmacro()

foreach(dim 3 2 1)
  foreach(degree RANGE 1 8)
    foreach(quadrature RANGE 3) # the last is the FP32 set
      set(name kernels_${dim}d_p${degree}_q${quadrature})
      add_kernel_set(cpu_${name} operator/kernels/cpu.c)
      target_link_libraries(cpu_${name} PRIVATE OpenMP::OpenMP_C)
      target_compile_options(cpu_${name} PRIVATE ${cpu_options} -ffp-contract=fast $<$<CONFIG:Release>:-O2>)
      if(CMAKE_CUDA_COMPILER)
        set(plans ${PROJECT_BINARY_DIR}/plans/${name}.h)
        add_custom_command(OUTPUT ${plans} COMMAND plan_blocks ${dim} ${degree} ${quadrature} ${plans} DEPENDS plan_blocks)
        add_kernel_set(gpu_${name} operator/kernels/gpu.cu ${plans})
        target_compile_definitions(gpu_${name} PRIVATE BLOCK_PLANS="${plans}")
      endif()
    endforeach()
  endforeach()
endforeach()
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/plans)
