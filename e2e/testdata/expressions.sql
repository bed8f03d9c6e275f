a + b * 2 - 1
a - -b
tiny + 1
tiny + 300
tiny + small
big_u + b
a / nullif(b, 0)
a // nullif(b, 0)
a % nullif(b, 0)
-a
-d
-f
2 ^ tiny
d * 1.5 + a
d - wide
d * d
(d / 4)::double
round(d / 8, 2)
d / 3 * 3 >= d - 0.001
floor(wide / nullif(d, 0))
(d / 7 + a)::decimal(9,3)
d % 0.7
f / 4 + d
f % 2
g * 2
g + a
g + f
1e3 + a
a < b
a = d
b >= f
big_u > b
g = 0.1
f = 0.1
d >= 2.5
d = wide
a = '7'
w <> 'plain'
w < 'h'
ok and a > 0
ok or a > 0
not ok
not (ok and a > 0) or w is null
ok = (a > 0)
ok < (a > 0)
ok is true
ok is not false
(a + b) is null
(a // nullif(b, 0)) is not null
coalesce(a, b) is null
a is distinct from b
w is not distinct from 'plain'
a is not distinct from null
coalesce(a, b) is not distinct from nullif(b, 2)
a between -7 and b
a not between 0 and 5
a in (3, 7, null)
a not in (3, 7, 3)
a in (b, 0, 2.5)
tiny in (1, 1000)
w in ('plain', '')
f in (0, 2.25)
born in (date '1970-01-01', '2000-01-01')
b <> 0 and a // b > 1
b = 0 or coalesce(a // b, 0) > 1
w like '_l%n'
w not like '%a%'
w like w
w ilike '%café%'
w || '!' || a
w || null
concat(w, null, a, ok)
case when a > 5 then 'big' when a > 0 then 'small' end
case a when 3 then d else 0 end
case when ok then null else born end
case when coalesce(ok, null) then 1 when nullif(a, 3) > 0 then 2.5 else 3 end
if(ok, a, b)
cast(a as varchar)
cast(d as varchar)
cast(f as varchar)
cast(g as varchar)
cast(ok as varchar)
cast(born as varchar)
cast(seen as varchar)
cast(sent as varchar)
cast(clock as varchar)
cast(id as varchar)
cast(seen - born as varchar)
cast(d as integer)
cast(d as decimal(9,1))
cast(d as double)
cast(wide as double)
try_cast(f as integer)
try_cast(f as decimal(12,1))
try_cast(b as utinyint)
try_cast(coalesce(a, b) as utinyint)
try_cast(w as integer)
try_cast(w as double)
try_cast(w as decimal(5,1))
try_cast(w as date)
try_cast(w as boolean)
try_cast('x' as integer)
cast(a as boolean)
cast(ok as integer)
cast(seen as date)
cast(seen as time)
cast(seen as timestamp_s)
cast(born as timestamp)
cast(sent as timestamp)
cast('1.5' as integer)
a::double
null
null + a
coalesce(a, b, 0)
coalesce(null, w)
coalesce(born, seen)
ifnull(d, 0)
nullif(a, 3)
nullif(w, '')
least(a, b)
greatest(a, b, 4)
greatest(w, 'm')
least(f, d, null)
least(born, date '2000-01-01')
abs(a)
abs(d)
abs(f)
round(d)
round(d, 1)
round(d, -1)
round(f)
round(f, 1)
round(b, -1)
floor(f)
floor(d)
floor(a)
ceil(d)
ceil(g)
sqrt(abs(f))
isnan(f)
pow(tiny, 2)
lower(w)
upper(w)
trim(w)
ltrim(w)
rtrim(w, 'nb ')
length(w)
substr(w, 2, 5)
substr(w, 0, 3)
substr(w, -3)
substr(w, 4, -2)
substr(w, a, b)
left(w, a)
right(w, a)
replace(w, 'a', 'oo')
split_part(w, '-', 2)
split_part(w, '-', -1)
split_part(w, '', 2)
strpos(w, 'a')
starts_with(w, 'pl')
ends_with(w, 'b')
contains(w, '-')
regexp_matches(w, '[0-9]+')
regexp_matches(w, 'PLAIN', 'i')
regexp_extract(w, '([a-z]+)-([0-9]+)', 2)
regexp_extract(w, '[a-z]+')
regexp_replace(w, '([aeiou])', '<\1>', 'g')
regexp_replace(w, 'a', '')
md5(w)
sha256(w)
born + 30
born - date '2000-01-01'
born + interval '1 month'
born + clock
seen + interval '90 minutes'
seen - interval '1 year 2 days'
seen + interval 1 day
seen + interval (tiny) hour
sent + interval '1 day'
clock + interval '15 hours'
born < date '2000-01-01'
born = seen
seen >= timestamp '2024-02-29 23:00:00'
seen < '2000-01-01'
sent > timestamptz '2024-03-31 00:30:00+01'
date_trunc('hour', seen)
date_trunc('week', seen)
date_trunc('quarter', born)
date_trunc('year', sent)
year(born) * 10000 + month(born) * 100 + day(born)
hour(seen) * 3600 + minute(seen) * 60 + second(seen)
hour(clock)
quarter(seen) + week(seen) * 10 + dayofweek(seen) * 1000 + isodow(seen) * 10000 + dayofyear(seen) * 100000
extract(year from seen)
date_part('dow', born)
sent at time zone 'America/New_York'
seen at time zone 'Europe/Paris'
strftime(seen, '%d/%m/%Y %H.%M %f %g %j %y %-d %b %B %a %A %I%p %w %u %V %G %%')
strptime(strftime(born, '%Y%m%d'), '%Y%m%d')
strptime(strftime(seen, '%d %b %Y %I:%M %p +0200'), '%d %b %Y %I:%M %p %z')
try_strptime(w, '%Y-%m-%d')
epoch_ms(seen)
epoch_ms(born)
epoch_ms(b)
epoch_us(sent)
epoch(seen)
id > '7fffffff-ffff-ffff-ffff-ffffffffffff'
numbers[1]
numbers[-1]
numbers[tiny]
length(numbers)
coalesce(numbers, numbers)[2]
point.x + 1
point.label is null
points[1].x
case when ok then point else points[2] end
counts['a']
(big_u + b) // 7
coalesce(big_u, b) // 7
abs(-(big_u + b)) // 7
(case when b > 0 then big_u else b end) // 7
(big_u + b) / (big_u + 1000 * a)
round(5000000000, tiny)
g + 1e-10
g in (0.1, 2.5)
d in (19.95, 2.5, 0.001)
id in ('ffffffff-0000-4000-8000-000000000001', null)
ok in (true, true)
upper(w) in ('X', 'plain' collate nocase)
cast(w collate nocase as varchar) = 'PLAIN'
[a, b, 7]
[]
[null]
[[a], [], null, numbers]
[w, 'x', null]
[point, null, struct_pack(x := b, label := upper(w))]
[counts, null]
struct_pack(a, n := numbers, p := point, l := [d, 1], z := null)
{'k': a, 'm': counts}.m['a']
coalesce(numbers, [])
coalesce(numbers, [b, 1])
coalesce(points, [struct_pack(x := 1, label := 'none')])
case when ok then [a] when a > 0 then numbers end
if(ok, point, struct_pack(label := 'z', x := b))
[a, b] is null
string_split(w, '-') is null
string_split(w, '-')[2]
len(string_split(w, ''))
string_split('a,b', nullif(w, ''))
list_transform(numbers, x -> x * 2 + a)
list_transform(numbers, (x, i) -> i)
list_transform(numbers, lambda x, i: list_transform(numbers, lambda y: x * y + i))
list_transform(numbers, x -> list_transform([x, 1], x -> x + 1))
list_transform(points, p -> struct_pack(y := p.x, t := coalesce(p.label, w)))
list_transform(points, p -> p)
list_transform(numbers, x -> null)
list_transform(numbers, x -> x is null or true)
list_transform(numbers, x -> case when x > 1 and ok then 'big' || x else w end)
list_filter(numbers, x -> x > 1)
list_filter(numbers, x -> x)
list_filter(numbers, x -> true)
list_filter(numbers, x -> null)
list_filter(points, p -> p.label is null)[1].x
list_filter(string_split(w, ' '), lambda s: list_contains(string_split(lower(w), ' '), s))
list_contains(numbers, a)
list_contains(numbers, 4)
list_contains([], a)
list_contains([1, 7], a)
list_contains([f, g], 0.1)
array_to_string(numbers, '+')
array_to_string([a, tiny], '')
regexp_extract_all(w, '[a-z]+')
regexp_extract_all(w, '([0-9])|a', 1)
to_json(a)
to_json(w)
to_json(d)
to_json(wide)
to_json(g)
to_json(if(isnan(f), 1e21, f * 1e-6))
to_json(struct_pack(ok, born, clock, seen, sent, id, big_u, "q""" := unhex('aa22')))
to_json(points)
cast(counts as json)
to_json([numbers, null, []])
to_json(null)
try_cast(point as json)
to_json(cast(' { "a" : [1, "x y"] } ' as json))
cast(points as varchar)
cast(counts as varchar)
cast([w, 'null', 'it''s \', 'a\b'] as varchar)
cast(struct_pack(seen, born, ok, d, j := to_json(point), "it's" := id, l := [unhex('aa')]) as varchar)
to_json(points) -> 0
to_json(points) -> (-1) ->> 'x'
to_json(points) -> a
to_json(points) ->> '$[1].label'
to_json(points) -> '$[#-1].label'
to_json(points) -> '/0/x'
to_json(points) -> '$[*].x'
to_json(points) ->> '$[*].*'
to_json(struct_pack(points, point)) -> '$..x'
to_json(struct_pack(points, point)) -> '$.**'
to_json(struct_pack(points, point)) -> '$..*'
to_json(struct_pack(points, point)) -> '$..[0]'
to_json(struct_pack(points, point)) -> '$.**.x'
json_extract(to_json(point), ['x', '$.label', 'z'])
json_extract_string(to_json(point), ['x', '$.label', 'z'])
json_extract_string('{"plain":"\u00e9\n","":1}', nullif(w, ''))
to_json(point) ->> 'label' || '!'
to_json(point) -> 'la' || 'bel'
to_json(point) ->> 'label' = 'p'
json_extract(null, 'a')
json_extract(to_json(a), null)
cast(to_json(a) as bigint)
cast(to_json(seen) as timestamp)
cast(to_json(sent) as timestamptz)
cast(to_json(d) as decimal(9,2))
cast(to_json(point) -> 'x' as int)
try_cast(to_json(w) as double)
concat_ws('-', w, a, null, born, numbers)
concat_ws(w, 'a', 'b')
concat_ws(',', null)
lpad(w, a, 'ñx')
rpad(w, 12, '.')
printf('%05d|%-8s|%.2f|%x|%5s|%s', a, w, f, b, ok, born)
printf('%e|%g|%G|%g|%10.3g|%+.0f|%a', f, f, g, d, wide, d, f)
printf('%,d|%#o|%#b|%#X|%.3d|% d|%u|%ld|%c', big_u, small, a, b, tiny, a, b, small, 65)
printf('%2$s %1$d %%', big_u + b, numbers)
printf('%*d|%.*f|%,.2f|%.2s', a, b, tiny, f, wide, w)
printf(w, a)
url_encode(w)
url_decode(url_encode(w) || '+%2%zz%')
to_base64(unhex(hex(w)))
from_base64(to_base64('\xAAb'))
hex(a) || hex(big_u) || hex(tiny) || hex(big_u + b)
unhex(hex(small))
strip_accents(w || 'øßñǅ한글ﬁİाि ⃝Ωが한')
make_date(2024 * a, abs(tiny) + 1, 28)
make_date(a)
make_date(struct_pack(year := a, month := 2, day := 3))
make_timestamp(2024, 2, 29, 23, 59, abs(d) % 61)
make_timestamp(b)
to_timestamp(d)
to_timestamp(g)
date_diff('day', seen, born)
date_diff('week', born, sent)
date_diff('quarter', seen, sent)
date_diff('year', seen, sent) + date_diff('isoyear', born, seen) + date_diff('decade', born, seen)
date_diff('hour', seen, sent)
date_diff('ms', seen, sent)
date_diff('microseconds', seen, born)
date_diff('minute', clock, '12:30')
date_diff('day', born, date 'infinity')
last_day(born)
last_day(sent)
time_bucket(interval '15 minutes', seen)
time_bucket(interval '7 days', born)
time_bucket('5 months', sent)
time_bucket(interval (abs(a) + 1) hour, seen, interval '20 minutes')
time_bucket(interval '1 year', born, interval '3 months')
time_bucket(interval '2 days', seen, born)
time_bucket(interval '2 months', born, date '2020-02-15')
time_bucket(interval '1 day', sent, 'America/New_York')
time_bucket(interval '5 hours', sent, 'America/New_York')
time_bucket(interval '1 month', sent, 'Asia/Kolkata')
time_bucket(interval '1 day', timestamp 'infinity')
seen at time zone if(ok, 'europe/paris', 'CET')
sent at time zone nullif(if(a > 0, 'utc', 'us/eastern'), w)
sign(a) + sign(f) + sign(d) + sign(big_u)
sign(d / 3)
trunc(d)
trunc(f)
trunc(g, 1)
trunc(wide, 3)
trunc(wide, -2)
trunc(small, -2)
trunc(big_u, a)
trunc(d / 4, 2)::double
round(log10(small + 1.0), 12)
log10(1000) + log10(0.001) + log2(8)
round(log2(small + 1.0), 12)
round(sin(f), 12)
round(cos(f), 12)
round(tan(f), 12)
round(asin(tiny / 3), 12)
round(acos(tiny / 3), 12)
round(atan2(a, f) + atan(f), 12)
radians(f) + degrees(f) * pi()
a & b
a | tiny
xor(small, 255)
big_u & b
xor(big_u, a)
big_u >> a
abs(a) << abs(tiny)
big_u << abs(tiny)
a >> b * 20
1 | 2 & a << 1 >> 1
a & null
cast(numbers as varchar[])
try_cast(string_split(w, '-') as int[])
cast(to_json(numbers) as bigint[])
upper([null][1])
struct_pack(z := null).z || w
regexp_extract_all(w, '[a-z]*')
regexp_extract_all(w, '(\w*)\b', 1)
cast([to_json(point), null] as varchar)
