# Parameters that nothing uses, or that are spelled so that they stay text.
version: 1
name: example
params: {day: date, folder: string, region: string, home: {type: string, default: "${HOME}"}}
tables:
  s: {file: {path: "${folder}/s.csv"}, columns: {n: int32}}
  out: {file: {path: "${home}/$folder/out.csv"}}
from: s
where: cast(n as string) = '$region'
into: out
