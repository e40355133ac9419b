add_executable(api api.c)
funnel_enable_offload(api)
target_compile_options(api PRIVATE -std=c99 -Wall -Wextra -Werror)
