-- The repo tools look for this name.
dofile("premake.lua")
