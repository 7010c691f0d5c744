flamewright_test(render_test LINKS fw_render)
