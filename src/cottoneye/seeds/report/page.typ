// The PDF's layout. Every text comes from parts.json, as content.py composes it.
#let parts = json("parts.json")
#let (grey, rule) = (rgb("#57606a"), 0.5pt + rgb("#d0d7de"))
#let fonts = (
  "DejaVu Sans", "Microsoft YaHei", "PingFang SC", "Noto Sans CJK SC", "WenQuanYi Micro Hei", "SimHei",
)
#let tones = (
  pass: ("#116329", "#e6f6ea"), fail: ("#b3202c", "#fdecec"), undecided: ("#845400", "#fff5d6"),
  warnings: ("#bc4c00", "#fff3ea"),
)
#let quiet(body) = text(fill: grey, size: 0.88em, weight: "regular", body)
#let short(words) = if words.clusters().len() > 50 { words.clusters().slice(0, 50).join() + "…" } else { words }
#let key(one) = {
  if one.colour != none { box(width: 0.7em, height: 0.7em, radius: 1pt, fill: rgb(one.colour)) + sym.space.nobreak }
  one.text
}
#let panel(tone, body) = {
  let (ink, paper) = tones.at(tone, default: ("#424a53", "#f2f4f6")).map(rgb)
  block(width: 100%, inset: (x: 12pt, y: 9pt), fill: paper, stroke: (left: 4pt + ink), body(ink))
}
#let facts(pairs) = grid(
  columns: (auto, 1fr), column-gutter: 1.2em, row-gutter: 0.65em,
  ..pairs.map(((name, value)) => (text(fill: grey, name), value)).flatten(),
)

#set document(title: parts.title + ": " + parts.name)
#set text(font: fonts, size: 8.6pt, fill: rgb("#1c2128"), lang: parts.language)
#set page(
  paper: "a4", margin: (x: 17mm, top: 20mm, bottom: 18mm),
  header: quiet[#parts.title · #short(parts.name) #h(1fr) #parts.created],
  footer: quiet[#short(parts.number) #h(1fr) #context counter(page).display("1 / 1", both: true)],
)
// A long name with no spaces must still break.
#show regex("[!-~]{18,}"): word => word.text.clusters().map(box).join()
#show heading.where(level: 1): set text(size: 18pt)
#show heading.where(level: 2): it => block(
  width: 100%, above: 1.7em, below: 0.9em, inset: (bottom: 4pt), stroke: (bottom: rule), sticky: true,
  text(size: 10.5pt, it.body),
)
#show heading.where(level: 3): set text(size: 8.6pt)

= #parts.name
#v(0.5em)
#if parts.details != () { facts(parts.details) }

#let verdict = parts.verdict
#panel(verdict.code, ink => {
  block(text(size: 16pt, weight: "bold", fill: ink, verdict.word))
  par(verdict.headline)
  par(strong(verdict.basis))
  if verdict.reasons != () { list(..verdict.reasons) }
  if verdict.remedies != () { par(strong(verdict.would_settle)) + list(..verdict.remedies) }
})
#if parts.warnings != () { panel("warnings", _ => list(..parts.warnings)) }

#if parts.chart != none [
  == #parts.chart.title
  #image(bytes(parts.chart.svg.replace("<svg ", "<svg font-family='" + fonts.join(",") + "' ")), width: 100%)
  #quiet(parts.chart.note)
]

#let counts = parts.counts
== #counts.title
// Five grades fit across the page, so more take further tables.
#for grades in range(2, counts.header.len() - 1).chunks(5) {
  let own = (0, 1) + grades + (counts.header.len() - 1,)
  let cells(row) = if row == () { () } else { own.map(at => row.at(at)) }
  table(
    columns: (2fr, 0.7fr) + (1fr,) * (own.len() - 2), stroke: (x: none, top: none, bottom: rule), inset: (x: 3pt, y: 5pt),
    align: (x, _) => bottom + if x == 0 { left } else { right },
    table.header(..cells(counts.header).map(one => text(size: 0.82em, hyphenate: true, strong(key(one))))),
    ..counts.rows.map(cells).flatten(), ..cells(counts.total).map(strong), ..cells(counts.shares).map(quiet),
  )
}
#quiet(counts.note)

#counts.caution
#block(above: 4em, breakable: false, grid(
  columns: (1fr,) * 3, column-gutter: 2em, inset: (top: 4pt), stroke: (top: 0.5pt + grey), ..parts.signing.map(quiet),
))

== #parts.method.title
#block(breakable: false)[
  #quiet(parts.method.text)
  #text(size: 0.88em, facts(parts.method.facts))
]

#if parts.photos != none [
  == #parts.photos.title
  #block(sticky: parts.photos.figures != (), quiet[
    #parts.photos.legend.map(key).join(h(1.2em)) #h(1.2em) #parts.photos.note
  ])
  #for (few, columns) in ((false, 2), (true, 6)) {
    let own = parts.photos.figures.filter(one => one.few == few)
    if parts.photos.figures.len() == 1 and not few { columns = 1 }
    grid(columns: (1fr,) * columns, gutter: 6pt, ..own.map(one => block(breakable: false, layout(room => {
      let picture = image(one.picture, width: room.width)
      let tallest = calc.min(room.width * 1.3, 170mm)
      if measure(picture).height > tallest { image(one.picture, height: tallest) } else { picture }
      block(above: 4pt, quiet(one.caption))
    }))))
  }
]

#if parts.crops != none [
  == #parts.crops.title
  #block(sticky: true, quiet(parts.crops.note))
  #for group in parts.crops.groups [
    === #key(group) #quiet[· #group.note]
    #set text(size: 5.8pt, fill: grey)
    #grid(columns: (1fr,) * 12, gutter: 3pt, align: center, ..group.figures.map(one => block(breakable: false, {
      image(one.picture, width: 100%)
      block(above: 2.5pt, one.caption + linebreak() + one.mark)
    })))
  ]
]
