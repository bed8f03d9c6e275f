package disk

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/unix"
)

const aclAttribute = "system.posix_acl_access"

// readACL returns nil for a file that has only a mode.
func readACL(path string) ([]byte, error) {
	size, err := unix.Getxattr(path, aclAttribute, nil)
	if err != nil {
		return nil, unlessNoACL(path, err)
	}
	acl := make([]byte, size)
	_, err = unix.Getxattr(path, aclAttribute, acl)
	return acl, unlessNoACL(path, err)
}

// writeACL takes nil to remove the one that a new file may have got from its folder.
func writeACL(path string, acl []byte) error {
	if acl == nil {
		return unlessNoACL(path, unix.Removexattr(path, aclAttribute))
	}
	if err := unix.Setxattr(path, aclAttribute, acl, 0); err != nil {
		return &fs.PathError{Op: "set the ACL of", Path: path, Err: err}
	}
	return nil
}

// unlessNoACL drops the errors of a file that has no ACL, and of a file system that has none or lets nobody change
// them.
func unlessNoACL(path string, err error) error {
	if err == nil || errors.Is(err, unix.ENODATA) || errors.Is(err, unix.ENOTSUP) || errors.Is(err, unix.EPERM) {
		return nil
	}
	return &fs.PathError{Op: "access the ACL of", Path: path, Err: err}
}
