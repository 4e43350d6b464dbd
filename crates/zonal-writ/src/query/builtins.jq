# Builtins of jq's that jaq lacks, or defines with other results. Each may use those above it, and jaq's.

# Searching
def in(container): . as $step | container | has($step);
def inside(container): . as $part | container | contains($part);
def index($wanted): indices($wanted) | first;
def rindex($wanted): indices($wanted) | last;
def IN(candidates): . as $wanted | any(candidates; . == $wanted);
def IN(wanted; candidates): [candidates] as $all | any(wanted; IN($all[]));
def bsearch($wanted):
  . as $sorted
  | [0, length]
  | until(.[0] == .[1]; (add / 2 | floor) as $middle
      | if $sorted[$middle] < $wanted then [$middle + 1, .[1]] else [.[0], $middle] end)
  | first
  | if . < ($sorted | length) and $sorted[.] == $wanted then . else -1 - . end;

# Paths
def del(parts): delpaths([path(parts)]);
def leaf_paths: paths(scalars);
def pick(parts): reduce path_value(parts) as [$path, $value] (null; setpath($path; $value));

# Objects and arrays
def from_entries:
  def name: first((.key, .k, .name, .Name, .K, .Key | values), null) | tostring;
  def content: if has("value") then .value elif has("v") then .v else .Value end;
  reduce .[] as $entry ({}; .[$entry | name] = ($entry | content));
def with_entries(change): to_entries | map(change) | from_entries;
def INDEX(rows; name): [rows | {key: (name | tostring), value: .}] | from_entries;
def INDEX(name): INDEX(.[]; name);
def JOIN($table; rows; name): rows | [., $table[name]];
def JOIN($table; rows; name; combine): JOIN($table; rows; name) | combine;
def JOIN($table; name): [JOIN($table; .[]; name)];
def transpose: . as $rows | [range(map(length) | max // 0) as $column | $rows | map(.[$column])];
def flatten($depth):
  def parts($left): .[] | if isarray and $left > 0 then parts($left - 1) end;
  if $depth < 0 then error("flatten depth must not be negative") else [parts($depth)] end;
def flatten: flatten(infinite);
def _reverse: reverse;
def reverse: if . == null then [] else _reverse end;
def toarray: if isarray then . else [.] end;

# Streams of events
def tostream:
  def events($path):
    if (isarray or isobject) and length > 0
    then keys_unsorted as $steps | ($steps[] as $step | .[$step] | events($path + [$step])), [$path + $steps[-1:]]
    else [$path, .] end;
  events([]);
def fromstream(events):
  foreach events as $event ([];
    ($event[0] | length) as $depth
    | (if .[1] then null else .[0] end) as $value
    | if $event | has(1) then [($value | setpath($event[0]; $event[1])), $depth == 0] else [$value, $depth == 1] end;
    select(.[1])[0]);
def truncate_stream(events): . as $depth | null | events | select(.[0] | length > $depth) | .[0] |= .[$depth:];

# Text
def _ltrimstr($prefix): ltrimstr($prefix);
def _rtrimstr($suffix): rtrimstr($suffix);
def ltrimstr($prefix): if isstring and ($prefix | isstring) then _ltrimstr($prefix) end;
def rtrimstr($suffix): if isstring and ($suffix | isstring) then _rtrimstr($suffix) end;
def trimstr($end): ltrimstr($end) | rtrimstr($end);
def scan($pattern; $flags): matches($pattern; "g" + $flags)[] | map(.string) | if length > 1 then .[1:] else first end;
def scan($pattern): scan($pattern; null);
def @json: tojson;
def @base64d: tostring | . + "=" * (3 - (length + 3) % 4) | decode_base64;

# Numbers and dates
def gamma: lgamma;
def nearbyint: rint;
def todateiso8601: strftime("%Y-%m-%dT%H:%M:%SZ");
def todate: todateiso8601;

# Ending
def halt_error($status): (if isstring then . else tojson + "\n" end | stderr_empty), halt($status);
def halt_error: halt_error(5);
