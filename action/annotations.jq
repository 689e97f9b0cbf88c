# From all reports to workflow commands, each on one line whatever the card says.
def data: gsub("%"; "%25") | gsub("\r"; "%0D") | gsub("\n"; "%0A") | gsub("#(?=#)"; "# ");
def property: data | gsub(":"; "%3A") | gsub(","; "%2C");
def level: if .blocking then "error" elif .severity == "info" then "notice" else "warning" end;

# A runner keeps ten annotations of each level for a step.
def most: 10;

def command:
  .source as $source
  | (if $source.kind == "file" and .line then ",file=\($source.target | property),line=\(.line),col=\(.column)" else "" end) as $place
  | (if $place == "" then "\($source.target): " else "" end) as $target
  | "::\(.level) title=\(.title | property)\($place)::\($target + .text | data)";

[ .[] | .source as $source
  | (.incomplete // empty | {level: "error", title: "Incomplete", text: .message, $source}),
    (.findings[] | select(.waiver | not) | {level: level, title: .rule, text: "\(.message) Fix: \(.fix)", line, column, $source})
]
| ("error", "warning", "notice") as $level
| map(select(.level == $level))
| if length <= most then .[] | command
  else (.[:most - 1][] | command), "::\($level) title=a2a-evidence::And \(length - most + 1) more. The report has them all."
  end
