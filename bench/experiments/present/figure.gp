# Draws one figure as SVG on stdout. funnel-experiments first defines three data blocks:
#   $about   the title, the caption, the device, the label and scale of x and of y, and then notes
#   $names   a name for each line, or for each row of a figure of bars
#   $points  "X Y" in a data set for each line, or "ROW LENGTH TEXT" for each bar or heading
# A line of text starts with a space. Sizes are in pixels.
about(i) = $about[i][2:]
name(i) = $names[i][2:]
count = |$names|
notes = |$about| - 7
bars = about(5) eq "groups"
longest = 0
do for [i = 1:count] { longest = strlen(name(i)) > longest ? strlen(name(i)) : longest }
columns = longest > 38 ? 1 : 2

width = 760.0; top = 88; row = 22
left = bars ? 7 * longest + 40 : 84
bottom = top + (bars ? row * count + 8 : 330)
end = bottom + 52 + (bars ? 0 : row * ((count + columns - 1) / columns))
height = end + row * notes + 10.0
across(x) = x / width
down(y) = 1 - y / height

set encoding utf8
set terminal svg size width, height font "Arial,13" noenhanced background "white"
set margins at screen across(left), at screen across(bars ? 690 : 732), \
  at screen down(bottom), at screen down(top)
set label about(1) at screen across(20), down(26) font "Arial Bold,17"
do for [i = 2:3] { set label about(i) at screen across(20), down(11 + 17 * i) textcolor "#59636e" }
do for [i = 1:notes] { set label about(7 + i) at screen across(20), down(end + row * i - 10) }
set border 1 linecolor "#818b98"
set tics nomirror scale 0 textcolor "#59636e" format "%g"
set xtics offset 0, 0.2
set style line 1 linecolor "#e4e8ec"

if (bars) {
  colour(i) = name(i)[1:6] eq "Funnel" ? 0x2b7fd4 : name(i)[1:4] eq "CUDA" ? 0x2e9e5b : 0x858d97
  stats $points using 2 nooutput
  start = about(7) eq "log" ? STATS_min / 2 : 0
  if (start > 0) { set logscale x }
  set xrange [start:STATS_max > 0 ? STATS_max * 1.03 : 1]
  set yrange [count + 0.7:0.3]
  set xlabel about(6) offset 0, 0.6
  set grid xtics linestyle 1
  unset ytics
  unset key
  do for [i = 1:count] {
    if (word($points[i], 3) eq "heading") {
      set label name(i) at screen across(20), first i font "Arial Bold"
    } else {
      set label name(i) at screen across(left - 8), first i right
      set label word($points[i], 3) at first real(word($points[i], 2)), i offset 0.6, 0
    }
  }
  plot $points using 2:1:(start):2:($1 - 0.36):($1 + 0.36):(colour(int($1))) \
    with boxxyerror fillstyle solid noborder linecolor rgb variable
} else {
  # Lines differ in mark and dashes too, for where they coincide or colour is not seen.
  colours = "#2b7fd4 #17a2b0 #e0701a #c59a00 #2e9e5b #9a6ae0 #df4a6b #858d97"
  marks = "6 4 8 12 10"
  set dashtype 2 (7, 4)
  nth(list, i) = word(list, (i - 1) % words(list) + 1)
  if (about(5) eq "log") {
    # Each measured x gets a tick.
    set xtics ()
    do for [i = 1:|$points|] {
      if (words($points[i]) > 0) { set xtics add (real(word($points[i], 1))) }
    }
    set logscale x
  }
  if (about(7) eq "log") { set logscale y } else { set yrange [0:*] }
  set autoscale xfix
  set offsets graph 0.02, graph 0.02, 0, 0
  set xlabel about(4) offset 0, 0.6
  set ylabel about(6)
  set grid xtics ytics linestyle 1
  set key at screen across(left), down(bottom + 54) top left Left reverse samplen 3 spacing 1.15 \
    maxrows (count + columns - 1) / columns
  plot for [i = 1:count] $points index i - 1 with linespoints title name(i) linewidth 2 \
    linecolor rgb nth(colours, i) dashtype 2 - i % 2 pointtype int(nth(marks, i)) pointsize 0.9
}
