package randomjob

import "fmt"

// chooseVersion draws which of a key's versions a row meets. since is their time, and at is the row's.
func (d *draft) chooseVersion(j *join, since, at expression, waits bool) {
	direction := pick(d, []string{"backward", "backward", "forward", "nearest"})
	if direction != "backward" || d.chance(10) {
		j.keys = append(j.keys, "direction: "+direction)
	}
	ahead := fmt.Sprintf("(epoch_us(%s)::hugeint - epoch_us(%s))", since.sql, at.sql)
	j.first = []string{"abs(" + ahead + ")", since.sql, j.prefix + "_nr desc"}
	allowed := map[string]string{"backward": " <= 0", "forward": " >= 0", "nearest": " is not null"}
	j.on[0].sql += " and " + ahead + allowed[direction]
	if d.chance(25) {
		j.keys = append(j.keys, "strict: true")
		j.on[0].sql += " and " + ahead + " <> 0"
	}
	if waits && direction != "backward" || d.chance(30) {
		seconds := pick(d, []int{30, 60, 150, 600, 7200})
		j.keys = append(j.keys, fmt.Sprintf("tolerance: %ds", seconds))
		j.on[0].sql += fmt.Sprintf(" and abs(%s) <= %d * 1000000::hugeint", ahead, seconds)
	}
	d.Uses = append(d.Uses, direction)
}
