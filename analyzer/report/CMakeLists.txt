flamewright_library(fw_report PUBLIC fw_advise fw_annotate fw_diff fw_query fw_render)
flamewright_embed(fw_report page.css)
flamewright_embed(fw_report page.js)
