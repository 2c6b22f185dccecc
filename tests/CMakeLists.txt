add_subdirectory(fault_driver)
add_subdirectory(layer)
