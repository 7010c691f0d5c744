flamewright_library(fw_render PUBLIC fw_query)
flamewright_embed(fw_render flame_graph.css)
flamewright_embed(fw_render flame_graph.js)
