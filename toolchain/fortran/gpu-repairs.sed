# Mends what flang 22 writes into its IR for a GPU, and LLVM or ptxas then refuses.

# Ptxas cannot optimise code with full debug information, so only the lines stay.
/DICompileUnit/s/emissionKind: (FullDebug|LineTablesOnly)/emissionKind: DebugDirectivesOnly/

# The lock of a critical section has dots in its name. It gets the name that clang gives it.
s/@\.gomp_critical_user_([[:alnum:]_]*)\.var/@_gomp_critical_user_\1$var/g
s/@\.gomp_critical_user_\.reduction\.var/@_gomp_critical_user_$reduction$var/g

# A GPU has no C library, so math functions become those of CUDA's libdevice. First come LLVM's own,
# as far as a GPU has no instruction for them.
s/@llvm\.(a?(sin|cos|tan)|(sin|cos|tan)h|atan2|exp(2|10)?|log(2|10)?|powi?|ldexp)\.f64(\.i32)?\(/@__nv_\1(/
s/@llvm\.(a?(sin|cos|tan)|(sin|cos|tan)h|atan2|exp(2|10)?|log(2|10)?|powi?|ldexp)\.f32(\.i32)?\(/@__nv_\1f(/

# Flang calls these by their names in C.
s/@((a?(sin|cos|tan)h?|atan2|exp(2|10)?|log(2|10)?|pow|ldexp|cbrt|erfc?|[lt]gamma|hypot|[jy][01n])f?)\(/@__nv_\1(/

# Libdevice has no NINT for 32 bits, so the declaration of each kind becomes a definition.
s/^declare .*(i[0-9]+) @llvm\.l?lround\.(i[0-9]+\.(f32|f64))\((float|double)\).*/define internal \1 @nint.\2(\4 %x) {\n  %whole = call \4 @llvm.round.\3(\4 %x)\n  %result = fptosi \4 %whole to \1\n  ret \1 %result\n}/
s/@llvm\.l?lround\.(i[0-9]+\.(f32|f64))\(/@nint.\1(/
