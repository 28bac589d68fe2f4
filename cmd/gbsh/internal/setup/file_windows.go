package setup

import (
	"os"

	"golang.org/x/sys/windows"
)

// copyAccess gives f the access list of the file at path.
func copyAccess(path string, f *os.File) error {
	want, have := accessList(path), accessList(f.Name())
	if want == nil || have == nil || want.String() == have.String() {
		return nil // a file system without lists, or both have just what their folder gives
	}
	list, _, err := want.DACL()
	if err != nil {
		return err
	}
	var inherit windows.SECURITY_INFORMATION = windows.UNPROTECTED_DACL_SECURITY_INFORMATION
	if control, _, _ := want.Control(); control&windows.SE_DACL_PROTECTED != 0 {
		inherit = windows.PROTECTED_DACL_SECURITY_INFORMATION
	}
	return windows.SetNamedSecurityInfo(f.Name(), windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION|inherit, nil, nil, list, nil)
}

func accessList(path string) *windows.SECURITY_DESCRIPTOR {
	list, _ := windows.GetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
	return list
}
