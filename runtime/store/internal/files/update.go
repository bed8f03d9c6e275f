package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/inorder"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/update"
)

type updated struct {
	*source
	options flow.Options
	plan    *update.Plan
	home    home
	// members are the table's files as the commit's passes so far have left them. It is nil between commits.
	members []*member
	epoch   uint64
}

// member is a file of the table. Its entry has the drafts among its patches, and is itself a draft if it has been
// written.
type member struct {
	entry
	// written is nil unless this commit has written the file. drafts are the patches that it has added.
	written *draft
	drafts  []*draft
	// listed is the file as it was committed, and is nil for one that this commit makes.
	listed *committedFile
	// like is the file that its rows came from, whose owner, group and mode it gets.
	like *committedFile
	// isPlain is set once it is as other readers are to see it, and isGone if it has no rows left.
	isPlain, isGone bool
	// isUnnamed is set while its entry has only its folder.
	isUnnamed bool
	// added are the columns that it has gained.
	added []*schema.Column
	// Under a catalog, origin is the file that its rows came from, and deleted has those that have left it.
	origin  *Listed
	deleted []int64
}

func (u *updated) Settings() []*setting.Setting {
	return u.store.Flags(connector.Target, u.input.Format(), u.table)
}

func (u *updated) Caps() update.Caps {
	return update.Caps{SingleCommit: !connector.IsDataset(u.path()), Files: u.Files}
}

func (u *updated) failed(err error) error {
	if err == nil || errors.Is(err, context.Canceled) || strings.HasPrefix(err.Error(), u.path()) {
		return err
	}
	return fmt.Errorf("updating %s: %w", u.path(), err)
}

func (u *updated) Open(_ context.Context, options flow.Options, plan *update.Plan) (epoch uint64, err error) {
	u.options, u.plan, u.members = options, plan, nil
	if !connector.IsDataset(u.path()) && plan.Mode != update.CopyOnWrite {
		return 0, setting.Misusef(
			"this update leaves changes pending, which only a dataset can; its path is a folder and ends in /")
	}
	if u.home, err = openHome(u.source, options, plan); err != nil {
		return 0, u.failed(err)
	}
	return u.home.epoch(), nil
}

// begin lists the files, unless this commit has done so.
func (u *updated) begin() error {
	if u.members != nil {
		return nil
	}
	all, err := u.home.list()
	u.members = []*member{}
	for _, file := range all {
		if file.entry.mayBeEmpty && file.entry.isEmpty() {
			continue
		}
		u.members = append(u.members, &member{entry: file.entry, listed: file, like: file, origin: file.inCatalog})
	}
	return err
}

// eachMember runs work for the members side by side, and returns what it makes of them, in order.
func (u *updated) eachMember(work func(member) ([]*member, error)) (results []*member, err error) {
	if err = u.begin(); err != nil {
		return nil, err
	}
	queue := inorder.New(u.options.Threads)
	defer queue.Close()
	results = []*member{}
	for _, m := range u.members {
		err = queue.Go(func() (func() error, error) {
			made, err := work(*m)
			return func() error { results = append(results, made...); return nil }, err
		})
		if err != nil {
			return nil, err
		}
	}
	err = queue.Wait()
	return results, err
}

func (u *updated) Apply(ctx context.Context, pass *update.Pass) (func() error, error) {
	members, err := u.eachMember(func(m member) ([]*member, error) {
		if m.isGone {
			return []*member{&m}, nil
		} else if patcher, canPatch := u.input.(format.Patcher); canPatch {
			return u.patch(ctx, pass, patcher, &m)
		}
		return []*member{&m}, u.rewrite(ctx, pass, &m)
	})
	// The files that rows moved to are named only now, so that their order does not depend on which was written first.
	for _, m := range members {
		if m.isUnnamed {
			m.inside, m.isUnnamed = u.home.newName(m.inside), false
			m.path = disk.Join(u.path(), m.inside)
		}
	}
	return func() error {
		u.members = members
		return nil
	}, u.failed(err)
}

// edits returns those of a file, which it reads as far as they are taken.
func (u *updated) edits(
	ctx context.Context, pass *update.Pass, o *object, ruledOut bool, screen flow.Screen,
) (*flow.EditStream, error) {
	evaluator := pass.NewEvaluator(u.table, screen)
	o.findNullFolders(u.table)
	next, err := u.input.Open(o, u.table)
	return &flow.EditStream{Like: pass.NewWorker().Pipeline.NewOutput().Vectors(),
		Fetch: func() (edits *flow.Edits, err error) {
			for edits == nil && err == nil && !ruledOut {
				var part format.Split
				if part, err = next(); err != nil {
					break
				}
				if bounded, hasBounds := part.(format.Bounded); u.rulesOutGroup(part) ||
					hasBounds && evaluator.RulesOut(bounded.Bounds) {
					pass.Skipped(flow.Tally{GroupsSkipped: 1})
				} else {
					edits, err = evaluator.Split(ctx, part)
				}
			}
			if ruledOut {
				err = io.EOF
			}
			return edits, err
		}}, err
}

// adds reports whether the update has columns that a file may lack.
func (u *updated) adds() bool {
	return slices.ContainsFunc(u.plan.Updated.Columns, func(c schema.Column) bool { return c.HasDefault })
}

// isRuledOut reports whether no row of a file can be hit.
func (u *updated) isRuledOut(pass *update.Pass, m *member) bool {
	if pass.IsEmpty() {
		return true
	} else if !u.rulesOutFolders(m.entry) {
		return false
	}
	pass.Skipped(flow.Tally{FilesSkipped: 1})
	return true
}

func namesOf(columns []*schema.Column) (names []string) {
	for _, c := range columns {
		names = append(names, c.Name)
	}
	return names
}

// replace makes a draft the whole of the member.
func (m *member) replace(with *draft) {
	m.entry, m.written, m.drafts, m.isPlain = with.entry(m.entry), with, nil, true
}

func (m *member) isTouched() bool { return m.drafts != nil || m.written != nil }

// mayPartAMove reports whether this commit touches what may be half of a pending move, which is a delete in one
// file and a hidden other. If one half were folded alone, other readers would lose its rows or see them twice.
func (u *updated) mayPartAMove() bool {
	var hasMoved, touchesPending bool
	for _, m := range u.members {
		if m.listed != nil {
			hasMoved, touchesPending = hasMoved || m.listed.As != "", touchesPending ||
				m.listed.IsPending() && m.isTouched()
		}
	}
	return hasMoved && touchesPending
}

func (u *updated) Prepare(ctx context.Context, epoch uint64, work *update.Work) error {
	patcher, canPatch := u.input.(format.Patcher)
	if err := u.begin(); err != nil {
		return u.failed(err)
	}
	foldsAll := u.options.Compact || u.plan.Mode == update.CopyOnWrite && u.mayPartAMove()
	members, err := u.eachMember(func(m member) (_ []*member, err error) {
		isPending := m.changes() > 0 || m.listed != nil && m.listed.As != ""
		// Copy-on-write folds in whatever else is pending for a file that it touches.
		isOwn := m.origin != nil && m.listed == nil // and so has no use for deletes
		if canPatch && (foldsAll && isPending || isOwn || u.plan.Mode == update.CopyOnWrite && m.isTouched()) {
			err = cmp.Or(ctx.Err(), u.fold(patcher, &m, work))
		}
		return []*member{&m}, err
	})
	u.members, u.epoch = members, epoch
	if err == nil {
		err = u.home.prepare(members, work)
	}
	return u.failed(err)
}

func (u *updated) Commit(context.Context) error {
	members := u.members
	u.members = nil
	return u.failed(u.home.commit(u.epoch, members))
}

func (u *updated) Close() {
	if u.home != nil {
		u.home.close()
	}
}
