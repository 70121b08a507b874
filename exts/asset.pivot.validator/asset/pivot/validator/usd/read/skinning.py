"""Shapes under a SkelRoot, as posed."""

from __future__ import annotations

import numpy as np
from pxr import Gf, Usd, UsdSkel, Vt

from ...core.errors import AssetError
from ...geometry.transforms import Array
from .xforms import Xforms


class Poser:
    """Poses the prims under one SkelRoot, whose place in the frame being read is `root_matrix`."""

    def __init__(self, root: Usd.Prim, root_matrix: Gf.Matrix4d, xforms: Xforms) -> None:
        self._root = root
        self._root_matrix = root_matrix
        self._xforms = xforms
        self._time = xforms.time
        self._cache = UsdSkel.Cache()
        self._cache.Populate(UsdSkel.Root(root), Usd.TraverseInstanceProxies(Usd.PrimAllPrimsPredicate))

    def pose(self, prim: Usd.Prim, matrix: Gf.Matrix4d) -> tuple[Array | None, Gf.Matrix4d]:
        """The prim's posed points, if posing changes them, and the matrix that places them."""
        skinning = self._cache.GetSkinningQuery(prim)
        skeleton = UsdSkel.BindingAPI(prim).GetInheritedSkeleton()
        if not (skinning and skeleton and (query := self._cache.GetSkelQuery(skeleton))):
            return None, matrix
        points = prim.GetAttribute("points").Get(self._time)
        if points and skinning.HasBlendShapes():
            points = self._blended(prim, points, skinning, query.GetAnimQuery())
        if skinning.HasJointInfluences() and (joints := query.ComputeSkinningTransforms(self._time)):
            relative, resets = self._xforms.cache.ComputeRelativeTransform(skeleton.GetPrim(), self._root)
            inside = skeleton.GetPath().HasPrefix(self._root.GetPath())
            matrix = relative * self._root_matrix if inside and not resets else relative
            if not points:
                return None, skinning.ComputeSkinnedTransform(joints, self._time) * matrix
            if not skinning.ComputeSkinnedPoints(joints, points, self._time):
                raise AssetError(f"{prim.GetPath()} has skin weights that do not fit its points or its skeleton.")
        return (np.asarray(points) if points else None), matrix

    def _blended(
        self, prim: Usd.Prim, points: Vt.Vec3fArray, skinning: UsdSkel.SkinningQuery, animation: UsdSkel.AnimQuery
    ) -> Vt.Vec3fArray:
        if not animation or not (weights := animation.ComputeBlendShapeWeights(self._time)):
            return points
        weight_of = dict(zip(animation.GetBlendShapeOrder(), weights))
        shapes = UsdSkel.BlendShapeQuery(UsdSkel.BindingAPI(prim))
        own_weights = Vt.FloatArray([weight_of.get(name, 0.0) for name in skinning.GetBlendShapeOrder()])
        shapes.ComputeDeformedPoints(
            *shapes.ComputeSubShapeWeights(own_weights),
            shapes.ComputeBlendShapePointIndices(),
            shapes.ComputeSubShapePointOffsets(),
            points,
        )
        return points
