-- For NVIDIA's repo tools. They find each extension by the premake5.lua in its folder.
repo_build = require("omni/repo/build")
root = repo_build.get_abs_path(".")

local kit = require("_repo/deps/repo_kit_tools/kit-template/premake5-kit")
kit.setup_all()
