local ext = get_current_extension_info()
project_ext(ext)

for _, folder in ipairs({ "asset", "data", "docs", "scripts" }) do
    repo_build.prebuild_link({ { folder, ext.target_dir .. "/" .. folder } })
end
