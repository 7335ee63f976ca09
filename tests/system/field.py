"""Reads solution.vtu with VTK itself."""

from tools import require_module


def read_field(path):
    xml = require_module("VTK", "vtkmodules.vtkIOXML")
    reader = xml.vtkXMLUnstructuredGridReader()
    reader.SetFileName(str(path))
    reader.Update()
    return reader.GetOutput()


def interpolate(grid, index, reference, array, component=0):
    """By VTK's own shape functions: the position, and the array's value there."""
    from vtkmodules.vtkCommonCore import reference as mutable

    cell = grid.GetCell(index)
    position, weights = [0.0] * 3, [0.0] * cell.GetNumberOfPoints()
    cell.EvaluateLocation(mutable(0), reference, position, weights)
    data = grid.GetPointData().GetArray(array)
    return position, sum(w * data.GetComponent(cell.GetPointId(i), component) for i, w in enumerate(weights))
