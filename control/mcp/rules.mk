# What cosd embeds for models to read.

$(addsuffix /control/mcp/tools.o,build/obj build/asan/obj): control/mcp/tools.json
$(addsuffix /control/mcp/instructions.o,build/obj build/asan/obj): \
	control/mcp/overview.md control/mcp/guide.md docs/gadget.d.ts
