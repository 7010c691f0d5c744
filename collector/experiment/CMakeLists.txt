pkg_check_modules(LAB_LIBRARIES REQUIRED IMPORTED_TARGET libcurl libseccomp)
find_library(RE2_LIBRARY re2 REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
flamewright_library(fw_experiment
  PUBLIC fw_diff fw_machine fw_tuning
  PRIVATE fw_advise fw_formats fw_measure fw_recorder fw_render fw_report fw_settings Eigen3::Eigen
          PkgConfig::LAB_LIBRARIES ${RE2_LIBRARY})
flamewright_embed(fw_experiment report/report.mustache)
