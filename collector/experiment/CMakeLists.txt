pkg_check_modules(LAB_LIBRARIES REQUIRED IMPORTED_TARGET libcurl libseccomp)
find_library(RE2_LIBRARY re2 REQUIRED)
flamewright_library(fw_experiment
  PUBLIC fw_machine fw_recorder fw_tuning
  PRIVATE fw_advise fw_diff fw_formats fw_render fw_report PkgConfig::LAB_LIBRARIES fw_settings
          ${RE2_LIBRARY})
flamewright_embed(fw_experiment report/report.mustache)
