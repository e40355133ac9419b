# The links that an installation makes in its prefix. These functions run while it is installed.
# Layout.cmake says what a home is.

get_filename_component(funnel_prefix "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/" ABSOLUTE)

# Makes NAME a relative link to TARGET. Both are paths under the prefix.
function(funnel_link name target)
  cmake_path(GET name PARENT_PATH folder)
  cmake_path(NORMAL_PATH target)
  cmake_path(RELATIVE_PATH target BASE_DIRECTORY ${folder})
  file(MAKE_DIRECTORY "${funnel_prefix}/${folder}")
  file(CREATE_LINK ${target} "${funnel_prefix}/${name}" SYMBOLIC)
  set(CMAKE_INSTALL_MANIFEST_FILES ${CMAKE_INSTALL_MANIFEST_FILES} "${CMAKE_INSTALL_PREFIX}/${name}"
    PARENT_SCOPE)
endfunction()

# Sets OUT to the paths, under a home, of what users name: commands, libraries and headers.
function(funnel_public_parts out home)
  set(home "${funnel_prefix}/${home}")
  file(GLOB parts RELATIVE "${home}" "${home}/bin/*" "${home}/lib/lib*" "${home}/include/*")
  set(${out} ${parts} PARENT_SCOPE)
endfunction()

# Gives the parts in a home their plain names in the prefix, as far as no other build has those.
# A package never does, since it may be unpacked over another.
function(funnel_take_plain_names home)
  if(FUNNEL_IS_PACKAGED)
    return()
  endif()
  funnel_public_parts(parts ${home})
  foreach(part IN LISTS parts)
    if(NOT EXISTS "${funnel_prefix}/${part}")
      funnel_link(${part} ${home}/${part})
    endif()
  endforeach()
  if(NOT EXISTS "${funnel_prefix}/lib/pkgconfig/funnel.pc")
    cmake_path(GET home FILENAME name)
    funnel_link(lib/pkgconfig/funnel.pc lib/pkgconfig/${name}.pc)
  endif()
  set(CMAKE_INSTALL_MANIFEST_FILES ${CMAKE_INSTALL_MANIFEST_FILES} PARENT_SCOPE)
endfunction()

# Removes the links that funnel_take_plain_names has made for a home, so that no file is installed
# through one.
function(funnel_free_plain_names home)
  funnel_public_parts(parts ${home})
  foreach(part IN LISTS parts ITEMS lib/pkgconfig/funnel.pc)
    if(IS_SYMLINK "${funnel_prefix}/${part}")
      file(REMOVE "${funnel_prefix}/${part}")
    endif()
  endforeach()
endfunction()

# Calls a function for each home that is a folder in the prefix.
macro(funnel_for_each_home function)
  file(GLOB funnel_homes RELATIVE "${funnel_prefix}" "${funnel_prefix}/lib/funnel-[0-9][0-9]")
  foreach(funnel_home IN LISTS funnel_homes)
    cmake_language(CALL ${function} ${funnel_home})
  endforeach()
endmacro()
