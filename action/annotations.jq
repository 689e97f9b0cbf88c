# From a report to workflow commands, each on one line whatever the card says.
def data: gsub("%"; "%25") | gsub("\r"; "%0D") | gsub("\n"; "%0A") | gsub("#(?=#)"; "# ");
def property: data | gsub(":"; "%3A") | gsub(","; "%2C");
def level: if .blocking then "error" elif .severity == "info" then "notice" else "warning" end;

.source as $source
| (.incomplete // empty | "::error title=Incomplete::\("\($source.target): \(.message)" | data)"),
  (limit(50; .findings[] | select(.waiver | not))
    | (if $source.kind == "file" then ",file=\($source.target | property),line=\(.line),col=\(.column)" else "" end) as $place
    | "::\(level) title=\(.rule | property)\($place)::\("\(.message) Fix: \(.fix)" | data)")
